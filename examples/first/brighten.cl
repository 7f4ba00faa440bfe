/* A work-item owns a pixel. */
kernel void brighten(global uchar *pixels, float gain)
{
    size_t pixel = get_global_id(0);
    pixels[pixel] = convert_uchar_sat_rte(pixels[pixel] * gain);
}
