/* What Kiln costs over the raw OpenCL calls: for a launch, for a start, and in memory. */
#include "must.h"

#include "base/arith.h"
#include "runtime/driver/drivers.h"

#include <kiln/interop.h>
#include <kiln/kiln.h>

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TURNS = 101, /* short and many, since the scheduler moves the driver's threads about */
    LAUNCHES = 1000
};

static const char text[] =
    "kernel void add(global int *out, int a, float b) { out[get_global_id(0)] += a + (int)b; }\n";

typedef struct setup {
    kiln_context *context;
    kiln_queue *queue;
    kiln_kernel *kernel;
    kiln_buffer *buffer;
    const kn_cl *cl;
    cl_kernel raw_kernel;
} setup;

static void launch(const setup *with)
{
    const kiln_arg args[] = {kiln_arg_buffer(with->buffer), kiln_arg_i32(1), kiln_arg_f32(2)};
    must(kiln_launch(with->queue, with->kernel, kiln_range_groups(1, 16), args, KN_COUNT_OF(args)));
}

static void launch_raw(const setup *with)
{
    cl_mem buffer = kiln_cl_buffer(with->buffer);
    const size_t items = 16;
    must_cl(with->cl->clSetKernelArg(with->raw_kernel, 0, sizeof(cl_mem), &buffer));
    must_cl(with->cl->clSetKernelArg(with->raw_kernel, 1, sizeof(int32_t), &(int32_t){1}));
    must_cl(with->cl->clSetKernelArg(with->raw_kernel, 2, sizeof(float), &(float){2}));
    must_cl(with->cl->clEnqueueNDRangeKernel(kiln_cl_queue(with->queue), with->raw_kernel, 1, NULL, &items, &items, 0,
                                             NULL, NULL));
}

static setup first_result(void)
{
    setup made = {0};
    int32_t values[16] = {0};
    const kiln_buffer_params params = {sizeof params, KILN_PLACE_DEVICE, values};
    kiln_open_params in_process = KILN_OPEN_PARAMS_INIT;
    in_process.isolation = KILN_ISOLATION_OFF;
    must(kiln_open(&made.context, &in_process));
    made.queue = kiln_default_queue(made.context);
    must(kiln_kernel_get(made.context, &made.kernel, &(kiln_source){"add.cl", text, sizeof text - 1}, "add"));
    must(kiln_buffer_create(made.context, &made.buffer, sizeof values, &params));
    launch(&made);
    must(kiln_read(made.queue, values, made.buffer, 0, sizeof values));
    return made;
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

/* In a new process, which has loaded no driver. */
static double time_start(bool raw)
{
    int ends[2];
    double seconds = 0;
    if (pipe(ends) != 0)
        exit(EXIT_FAILURE);
    if (fork() == 0) {
        double start = kn_now();
        kiln_context *context = NULL;
        if (raw)
            open_raw();
        else
            context = first_result().context;
        seconds = kn_now() - start;
        if (context)
            must(kiln_context_flush_cache(context));
        _exit(write(ends[1], &seconds, sizeof seconds) < 0);
    }
    close(ends[1]);
    if (read(ends[0], &seconds, sizeof seconds) != sizeof seconds)
        exit(EXIT_FAILURE);
    close(ends[0]);
    wait(NULL);
    return seconds;
}

static double time_launches(const setup *with, bool raw, bool await_each)
{
    double start = kn_now();
    for (int i = 1; i <= LAUNCHES; i++) {
        (raw ? launch_raw : launch)(with);
        if (raw && (await_each || i == LAUNCHES))
            must_cl(with->cl->clFinish(kiln_cl_queue(with->queue)));
        else if (await_each || i == LAUNCHES)
            must(kiln_finish(with->queue));
    }
    return (kn_now() - start) / LAUNCHES;
}

static double median(double times[TURNS])
{
    qsort(times, TURNS, sizeof *times, kn_compare_doubles);
    return times[TURNS / 2];
}

static void compare_starts(void)
{
    double times[2][TURNS];
    time_start(false);
    for (int i = 0; i < 2 * TURNS; i++)
        times[i % 2][i / 2] = time_start(i % 2);
    printf("warm start to first result %.1f ms, opening the device raw %.1f ms: %+.1f ms\n", 1e3 * median(times[0]),
           1e3 * median(times[1]), 1e3 * (median(times[0]) - median(times[1])));
}

static void compare_launches(setup *with)
{
    const char *source = text;
    cl_int error = CL_SUCCESS;
    must(kn_cl_load(&with->cl));
    cl_program program = with->cl->clCreateProgramWithSource(kiln_cl_context(with->context), 1, &source, NULL, &error);
    must_cl(with->cl->clBuildProgram(program, 0, NULL, "", NULL, NULL));
    must_cl(with->cl->clCreateKernelsInProgram(program, 1, &with->raw_kernel, NULL));
    for (int await_each = 0; await_each < 2; await_each++) {
        double times[2][TURNS];
        for (int i = 0; i < 2 * TURNS; i++)
            times[i % 2][i / 2] = time_launches(with, i % 2, await_each);
        printf("launch, %s: %.2f us, raw %.2f us: %.2fx\n", await_each ? "each awaited" : "in a stream",
               1e6 * median(times[0]), 1e6 * median(times[1]), median(times[0]) / median(times[1]));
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
        setup cycle = first_result();
        kiln_close(&cycle.context);
    }
    printf("resident memory over 1000 cycles of open, load, launch and close: %+ld KiB\n",
           resident_kibibytes() - before);
}

int main(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    compare_starts();
    setup with = first_result();
    compare_launches(&with);
    watch_memory(&with);
    return EXIT_SUCCESS;
}
