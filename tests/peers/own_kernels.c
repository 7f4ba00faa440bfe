/* An application's own kernels, through Kiln and through plain OpenCL. own_kernels.py runs this.
 *
 *   own_kernels sizes                times two kernels on 20 image sizes, with the local size left open
 *   own_kernels kiln|plain FOLDER    runs one kernel of darktable's basic.cl, and exits
 *   own_kernels close FILE...        gets each program, and prints the seconds that closing takes */
#include "must.h"

#include "base/arith.h"
#include "base/memory.h"
#include "runtime/driver/drivers.h"

#include <kiln/interop.h>
#include <kiln/kiln.h>

#include <math.h>
#include <stdlib.h>

enum {
    TURNS = 41,
    MOST_KERNELS = 256,
    MOST_PIXELS = 4032 * 3024,
    PHOTO_WIDTH = 1367,
    PHOTO_HEIGHT = 911
};

static const size_t sizes[][2] = {{1920, 1080}, {2001, 1335}, {1366, 768},  {1500, 1000}, {2048, 2048},
                                  {1009, 1013}, {2003, 1999}, {640, 480},   {331, 257},   {4032, 3024},
                                  {1023, 767},  {3001, 2003}, {1280, 720},  {4099, 1031}, {97, 4001},
                                  {512, 512},   {1777, 1185}, {2560, 1440}, {799, 601},   {6007, 401}};

/* Neither has a bounds check. */
static const char text[] =
    "kernel void light(global float *out, global const float *in)\n"
    "{\n"
    "    int i = get_global_id(1) * get_global_size(0) + get_global_id(0);\n"
    "    out[i] = 2 * in[i] + 1;\n"
    "}\n"
    "kernel void heavy(global float *out, global const float *in)\n"
    "{\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    int width = get_global_size(0), height = get_global_size(1);\n"
    "    float centre = in[y * width + x], sum = 0, weights = 0;\n"
    "    for (int dy = -1; dy <= 1; dy++)\n"
    "        for (int dx = -2; dx <= 2; dx++) {\n"
    "            float v = in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];\n"
    "            float weight = 1 / (1 + (v - centre) * (v - centre));\n"
    "            sum += weight * v;\n"
    "            weights += weight;\n"
    "        }\n"
    "    out[y * width + x] = sum / weights;\n"
    "}\n";

static const char darktable_options[] = "-w -cl-fast-relaxed-math -DUNKNOWN=1";

typedef struct setup {
    const kn_cl *cl;
    kiln_queue *queue;
    kiln_kernel *kernel;
    cl_kernel plain_kernel;
    kiln_buffer *out;
    kiln_buffer *in;
} setup;

static float *make_ramp(size_t count)
{
    float *values = kn_allocate(count, sizeof *values);
    must(values ? KILN_OK : KILN_ERR_OUT_OF_MEMORY);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(i % 251) / 251;
    return values;
}

static cl_kernel build_plain(const kn_cl *cl, cl_context context, const char *source, const char *options,
                             const char *name)
{
    cl_int error = CL_SUCCESS;
    cl_program program = cl->clCreateProgramWithSource(context, 1, &source, NULL, &error);
    must_cl(cl->clBuildProgram(program, 0, NULL, options, NULL, NULL));
    cl_kernel kernels[MOST_KERNELS];
    cl_uint count = 0;
    must_cl(cl->clCreateKernelsInProgram(program, MOST_KERNELS, kernels, &count));
    for (cl_uint i = 0; i < count; i++) {
        char found[128];
        must_cl(cl->clGetKernelInfo(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof found, found, NULL));
        if (strcmp(found, name) == 0)
            return kernels[i];
    }
    exit(EXIT_FAILURE);
}

static double time_launch(const setup *with, const size_t size[2], bool plain)
{
    double start = kn_now();
    if (plain) {
        const cl_mem buffers[] = {kiln_cl_buffer(with->out), kiln_cl_buffer(with->in)};
        for (cl_uint i = 0; i < 2; i++)
            must_cl(with->cl->clSetKernelArg(with->plain_kernel, i, sizeof(cl_mem), &buffers[i]));
        cl_command_queue queue = kiln_cl_queue(with->queue);
        must_cl(with->cl->clEnqueueNDRangeKernel(queue, with->plain_kernel, 2, NULL, size, NULL, 0, NULL, NULL));
        must_cl(with->cl->clFinish(queue));
    } else {
        const kiln_arg args[] = {kiln_arg_buffer(with->out), kiln_arg_buffer(with->in)};
        must(kiln_launch(with->queue, with->kernel, kiln_range_2d(size[0], size[1]), args, 2));
        must(kiln_finish(with->queue));
    }
    return kn_now() - start;
}

/* Times a first launch, which may compile, and adds up what it wrote. */
static double time_first_launch(double *sum, const setup *with, const size_t size[2], bool plain)
{
    void *values = NULL;
    must(kiln_fill(with->queue, with->out, 0, kiln_buffer_size(with->out), &(float){0}, sizeof(float)));
    must(kiln_finish(with->queue));
    double seconds = time_launch(with, size, plain);
    must(kiln_map(with->queue, &values, with->out, 0, kiln_buffer_size(with->out), KILN_ACCESS_READ));
    for (size_t i = 0; i < MOST_PIXELS; i++)
        *sum += (double)((const float *)values)[i];
    must(kiln_unmap(with->queue, &values, with->out));
    return seconds;
}

/* Gives the median ratio of neighbouring launches. The sides take turns to go first. */
static double compare_size(const setup *with, const size_t size[2])
{
    double ratios[TURNS];
    for (int turn = 0; turn < TURNS; turn++) {
        double seconds[2];
        for (int side = 0; side < 2; side++)
            seconds[(turn + side) % 2] = time_launch(with, size, (turn + side) % 2);
        ratios[turn] = seconds[0] / seconds[1];
    }
    qsort(ratios, TURNS, sizeof *ratios, kn_compare_doubles);
    return ratios[TURNS / 2];
}

static void compare_kernel(const setup *with, const char *name)
{
    const size_t count = KN_COUNT_OF(sizes);
    double first[2] = {0, 0};
    double sums[2] = {0, 0};
    for (int plain = 0; plain < 2; plain++)
        for (size_t i = 0; i < count; i++)
            first[plain] += time_first_launch(&sums[plain], with, sizes[i], plain);
    if (!(fabs(sums[0] - sums[1]) <= 1e-6 * sums[1]))
        must(KN_INVALID("%s: Kiln's results add up to %g, and plain OpenCL's to %g", name, sums[0], sums[1]));
    double logs = 0;
    double worst = 0;
    printf("%s:", name);
    for (size_t i = 0; i < count; i++) {
        double ratio = compare_size(with, sizes[i]);
        printf(" %.2f", ratio);
        logs += log(ratio);
        worst = fmax(worst, ratio);
    }
    printf("\n%s: geometric mean %.2fx, worst %.2fx; the first launches of all sizes %.2f s, plain %.2f s: %.2fx\n",
           name, exp(logs / (double)count), worst, first[0], first[1], first[0] / first[1]);
}

static void compare_sizes(void)
{
    static const char *const names[] = {"light", "heavy"};
    setup with = {0};
    kiln_context *context = NULL;
    float *ramp = make_ramp(MOST_PIXELS);
    const kiln_buffer_params params = {sizeof params, KILN_PLACE_DEVICE, ramp};
    must(kiln_open(&context, NULL));
    must(kn_cl_load(&with.cl));
    with.queue = kiln_default_queue(context);
    must(kiln_buffer_create(context, &with.out, MOST_PIXELS * sizeof *ramp, &params));
    must(kiln_buffer_create(context, &with.in, MOST_PIXELS * sizeof *ramp, &params));
    for (size_t i = 0; i < KN_COUNT_OF(names); i++) {
        must(kiln_kernel_get(context, &with.kernel, &(kiln_source){"image.cl", text, sizeof text - 1}, names[i]));
        with.plain_kernel = build_plain(with.cl, kiln_cl_context(context), text, "", names[i]);
        compare_kernel(&with, names[i]);
    }
    kiln_close(&context);
    free(ramp);
}

static kiln_program *get_program(kiln_context *context, const char *path)
{
    kiln_source *source = NULL;
    kiln_program *program = NULL;
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = darktable_options;
    must(kiln_source_load(&source, path, NULL));
    must(kiln_program_get(context, &program, source, &params));
    kiln_source_destroy(&source);
    return program;
}

static void expose_with_kiln(float *pixels, const char *path)
{
    kiln_context *context = NULL;
    kiln_kernel *kernel = NULL;
    kiln_image *images[2] = {NULL, NULL};
    must(kiln_open(&context, NULL));
    kiln_queue *queue = kiln_default_queue(context);
    must(kiln_program_kernel(get_program(context, path), &kernel, "exposure"));
    const kiln_image_format format = {KILN_CHANNELS_RGBA, KILN_CHANNEL_F32};
    for (int i = 0; i < 2; i++)
        must(kiln_image_create_2d(context, &images[i], format, PHOTO_WIDTH, PHOTO_HEIGHT, NULL));
    must(kiln_image_write(queue, images[0], NULL, pixels, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
    const kiln_arg args[] = {kiln_arg_image(images[0]),  kiln_arg_image(images[1]), kiln_arg_i32(PHOTO_WIDTH),
                             kiln_arg_i32(PHOTO_HEIGHT), kiln_arg_f32(0),           kiln_arg_f32(2)};
    must(kiln_launch(queue, kernel, kiln_range_2d(PHOTO_WIDTH, PHOTO_HEIGHT), args, KN_COUNT_OF(args)));
    must(kiln_image_read(queue, pixels, images[1], NULL, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
    kiln_close(&context);
}

static void expose_plainly(float *pixels, const char *path, const char *folder)
{
    const kn_cl *cl = NULL;
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    cl_int error = CL_SUCCESS;
    char *source = NULL;
    size_t length = 0;
    must(kn_cl_load(&cl));
    must_cl(cl->clGetPlatformIDs(1, &platform, NULL));
    must_cl(cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = cl->clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    cl_command_queue queue = cl->clCreateCommandQueue(context, device, 0, &error);
    must(kn_file_read(path, 1 << 24, &source, &length) == 0 ? KILN_OK : KN_INVALID("cannot read %s", path));
    char options[KN_PATH_BYTES];
    snprintf(options, sizeof options, "%s -I%s", darktable_options, folder);
    cl_kernel kernel = build_plain(cl, context, source, options, "exposure");
    const cl_image_format format = {CL_RGBA, CL_FLOAT};
    const cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = PHOTO_WIDTH, .image_height = PHOTO_HEIGHT};
    const cl_mem images[] = {cl->clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels, &error),
                             cl->clCreateImage(context, 0, &format, &shape, NULL, &error)};
    const size_t size[] = {PHOTO_WIDTH, PHOTO_HEIGHT, 1};
    for (cl_uint i = 0; i < 2; i++) {
        must_cl(cl->clSetKernelArg(kernel, i, sizeof(cl_mem), &images[i]));
        must_cl(cl->clSetKernelArg(kernel, 2 + i, sizeof(int32_t), &(int32_t){(int32_t)size[i]}));
        must_cl(cl->clSetKernelArg(kernel, 4 + i, sizeof(float), &(float){2 * (float)i}));
    }
    must_cl(cl->clEnqueueNDRangeKernel(queue, kernel, 2, NULL, size, NULL, 0, NULL, NULL));
    must_cl(cl->clEnqueueReadImage(queue, images[1], CL_TRUE, (size_t[3]){0}, size, 0, 0, pixels, 0, NULL, NULL));
    free(source);
}

static bool expose(bool plain, const char *folder)
{
    const size_t count = (size_t)4 * PHOTO_WIDTH * PHOTO_HEIGHT;
    float *pixels = make_ramp(count);
    float expected = 2 * pixels[count - 3];
    char path[KN_PATH_BYTES];
    snprintf(path, sizeof path, "%s/basic.cl", folder);
    if (plain)
        expose_plainly(pixels, path, folder);
    else
        expose_with_kiln(pixels, path);
    bool is_right = expected > 0 && pixels[count - 3] == expected;
    free(pixels);
    return is_right;
}

static void time_close(char **paths)
{
    kiln_context *context = NULL;
    must(kiln_open(&context, NULL));
    double start = kn_now();
    for (; *paths; paths++)
        get_program(context, *paths);
    double got = kn_now();
    kiln_close(&context);
    printf("getting them %.2f s, closing %.3f s\n", got - start, kn_now() - got);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc == 2 && strcmp(argv[1], "sizes") == 0)
        compare_sizes();
    else if (argc > 2 && strcmp(argv[1], "close") == 0)
        time_close(argv + 2);
    else
        return argc == 3 && expose(strcmp(argv[1], "plain") == 0, argv[2]) ? EXIT_SUCCESS : EXIT_FAILURE;
    return EXIT_SUCCESS;
}
