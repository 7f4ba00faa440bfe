/* What Kiln costs over the raw OpenCL calls: for a launch, for a start, and in memory. */
#include "first_result.h"

#include "runtime/driver/drivers.h"

#include <kiln/interop.h>

enum {
    TURNS = 101, /* short and many, since the scheduler moves the driver's threads about */
    LAUNCHES = 1000
};

static const kn_cl *loader;
static cl_kernel raw_kernel;

static void launch_raw(const setup *with)
{
    cl_mem buffer = kiln_cl_buffer(with->buffer);
    const size_t items = 16;
    must_cl(loader->clSetKernelArg(raw_kernel, 0, sizeof(cl_mem), &buffer));
    must_cl(loader->clSetKernelArg(raw_kernel, 1, sizeof(int32_t), &(int32_t){1}));
    must_cl(loader->clSetKernelArg(raw_kernel, 2, sizeof(float), &(float){2}));
    must_cl(
        loader->clEnqueueNDRangeKernel(kiln_cl_queue(with->queue), raw_kernel, 1, NULL, &items, &items, 0, NULL, NULL));
}

static void open_raw(void)
{
    kn_platforms platforms;
    must(kn_platforms_get(&platforms, ""));
    const kn_cl *cl = platforms.functions[0];
    cl_device_id device = NULL;
    for (cl_uint i = 0; i < platforms.count && !device; i++)
        cl->clGetDeviceIDs(platforms.ids[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_int error = CL_SUCCESS;
    cl_context context = cl->clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    must_cl(error);
    cl->clCreateCommandQueue(context, device, 0, &error);
    must_cl(error);
}

static kiln_context *start_either(bool raw)
{
    if (raw)
        open_raw();
    return raw ? NULL : first_result(false).context;
}

static double time_launches(const setup *with, bool raw, bool await_each)
{
    double start = kn_now();
    for (int i = 1; i <= LAUNCHES; i++) {
        (raw ? launch_raw : launch)(with);
        if (raw && (await_each || i == LAUNCHES))
            must_cl(loader->clFinish(kiln_cl_queue(with->queue)));
        else if (await_each || i == LAUNCHES)
            must(kiln_finish(with->queue));
    }
    return (kn_now() - start) / LAUNCHES;
}

static void compare_starts(void)
{
    double times[2][TURNS];
    time_start(start_either, false);
    for (int i = 0; i < 2 * TURNS; i++)
        times[i % 2][i / 2] = time_start(start_either, i % 2);
    printf("warm start to first result %.1f ms, opening the device raw %.1f ms: %+.1f ms\n",
           1e3 * median(times[0], TURNS), 1e3 * median(times[1], TURNS),
           1e3 * (median(times[0], TURNS) - median(times[1], TURNS)));
}

static void compare_launches(const setup *with)
{
    const char *source = text;
    cl_int error = CL_SUCCESS;
    must(kn_cl_load(&loader));
    cl_program program = loader->clCreateProgramWithSource(kiln_cl_context(with->context), 1, &source, NULL, &error);
    must_cl(loader->clBuildProgram(program, 0, NULL, "", NULL, NULL));
    must_cl(loader->clCreateKernelsInProgram(program, 1, &raw_kernel, NULL));
    for (int await_each = 0; await_each < 2; await_each++) {
        double times[2][TURNS];
        for (int i = 0; i < 2 * TURNS; i++)
            times[i % 2][i / 2] = time_launches(with, i % 2, await_each);
        printf("launch, %s: %.2f us, raw %.2f us: %.2fx\n", await_each ? "each awaited" : "in a stream",
               1e6 * median(times[0], TURNS), 1e6 * median(times[1], TURNS),
               median(times[0], TURNS) / median(times[1], TURNS));
    }
}

static long resident_kibibytes(void)
{
    char *status = NULL;
    size_t size = 0;
    const char *line =
        kn_file_read("/proc/self/status", 1 << 20, &status, &size) == 0 ? strstr(status, "VmRSS:") : NULL;
    long kibibytes = line ? strtol(line + strlen("VmRSS:"), NULL, 10) : 0;
    free(status);
    return kibibytes;
}

static void watch_memory(const setup *with)
{
    long before = resident_kibibytes();
    for (int i = 0; i < 100000 / LAUNCHES; i++)
        time_launches(with, false, false);
    printf("resident memory over 100000 launches: %+ld KiB\n", resident_kibibytes() - before);
    for (int i = -20; i < 1000; i++) {
        before = i == 0 ? resident_kibibytes() : before;
        setup cycle = first_result(false);
        kiln_close(&cycle.context);
    }
    printf("resident memory over 1000 cycles of open, load, launch and close: %+ld KiB\n",
           resident_kibibytes() - before);
}

int main(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    compare_starts();
    setup with = first_result(false);
    compare_launches(&with);
    watch_memory(&with);
    return EXIT_SUCCESS;
}
