/* Blurs a row of pixels on the device. */
#include "blur_cl.h"

#include <kiln/kiln.hpp>

#include <cstdio>

int main()
{
    constexpr int width = 5;
    float row[width] = {0, 0, 15, 0, 0};
    try {
        kiln::context context = kiln::open();
        kiln::queue queue = kiln::default_queue(context);
        kiln::buffer in = kiln::make(kiln_buffer_create, context, sizeof row, nullptr);
        kiln::buffer out = kiln::make(kiln_buffer_create, context, sizeof row, nullptr);
        kiln::kernel blur = kiln::make(kiln_kernel_get, context, &blur_cl, "blur");

        kiln::check(kiln_write(queue.get(), in.get(), 0, row, sizeof row));
        kiln::launch(queue, blur, kiln_range_1d(width), out, in, width);
        kiln::check(kiln_read(queue.get(), row, out.get(), 0, sizeof row));
    } catch (const kiln::error &failure) {
        std::fprintf(stderr, "blur: %s\n", failure.what());
        return 1;
    }
    std::printf("%g %g %g %g %g\n", row[0], row[1], row[2], row[3], row[4]);
}
