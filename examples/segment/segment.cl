/* A work-item owns a pixel, or in `gather` a sample. Pictures are RGBA, row by row. */
#include "segment.h"

#define RADIUS 3       /* of the square that smooths colour and measures texture */
#define SHARPNESS 2.5f /* a pixel on the SVM's margin is then 92% sure, of two regions */

constant uchar colours[REGIONS][4] = REGION_COLOURS;

/* Lightness, red against green, and yellow against blue. Hue counts for more, since shadows change it less. */
float3 colour_at(const global uchar4 *photo, int2 at, int2 size)
{
    at = clamp(at, 0, size - 1);
    float4 c = convert_float4(photo[at.y * size.x + at.x]) * (1.0f / 255);
    return (float3)(0.3f * c.x + 0.6f * c.y + 0.1f * c.z, 2 * (c.x - c.y), c.x + c.y - 2 * c.z);
}

/* Also makes the dim grey picture that the overlay is blended with. */
kernel void describe(global float8 *features, global uchar4 *backdrop, const global uchar4 *photo, int2 size)
{
    int pixel = get_global_id(0);
    if (pixel >= size.x * size.y)
        return;
    int2 at = (int2)(pixel % size.x, pixel / size.x);
    float own = colour_at(photo, at, size).x;
    float3 sum = 0.0f;
    float squares = 0.0f;
    for (int dy = -RADIUS; dy <= RADIUS; dy++) {
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            float3 colour = colour_at(photo, at + (int2)(dx, dy), size);
            sum += colour;
            squares += colour.x * colour.x;
        }
    }
    const float share = 1.0f / ((2 * RADIUS + 1) * (2 * RADIUS + 1));
    float3 mean = sum * share;
    float texture = sqrt(fmax(squares * share - mean.x * mean.x, 0.0f));
    float3 colour = colour_at(photo, at, size);
    float2 place = convert_float2(at) / (float)max(size.x, size.y);
    features[pixel] = (float8)(mean, 0.5f * colour.yz, 3 * texture, 0.5f * place);
    backdrop[pixel] = (uchar4)((uchar3)convert_uchar_sat(170 * own), 255);
}

kernel void gather(global float8 *samples, const global float8 *features, const global uint *pixels, uint count)
{
    size_t sample = get_global_id(0);
    if (sample < count)
        samples[sample] = features[pixels[sample]];
}

/* A region is as good as the worst of its contests, so one that wins them all comes first. `regions` has that of each
 * of the model's classes. */
kernel void score(global float *scores, const global float *decisions, int4 regions, int classes, uint count)
{
    size_t pixel = get_global_id(0);
    if (pixel >= count)
        return;
    float3 worst = decisions[pixel] * (float3)(1.0f, -1.0f, 0.0f);
    if (classes == 3) {
        float3 d = vload3(pixel, decisions);
        worst = fmin((float3)(d.x, -d.x, -d.y), (float3)(d.y, d.z, -d.z));
    }
    scores += pixel * REGIONS;
    scores[regions.x] = 0.5f * SHARPNESS * worst.x;
    scores[regions.y] = 0.5f * SHARPNESS * worst.y;
    scores[regions.z] = classes == 3 ? 0.5f * SHARPNESS * worst.z : -INFINITY;
}

/* Keeps only each pixel's best probability. The others become NaN, which a histogram does not count. */
kernel void tint(global uchar4 *tints, global uchar *mask, global float *probabilities, const global uchar4 *backdrop,
                 uint count)
{
    size_t pixel = get_global_id(0);
    if (pixel >= count)
        return;
    global float *own = probabilities + pixel * REGIONS;
    int best = 0;
    for (int region = 1; region < REGIONS; region++)
        best = own[region] > own[best] ? region : best;
    float strength = own[best] * (0.45f + backdrop[pixel].x * (0.55f / 170));
    tints[pixel] = convert_uchar4_sat(convert_float4(vload4(0, colours[best])) * strength);
    mask[pixel] = best;
    for (int region = 0; region < REGIONS; region++)
        own[region] = region == best ? own[region] : NAN;
}
