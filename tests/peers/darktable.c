/* Develops a generated raw photo with darktable's kernels, on the host device and on PoCL:
 *
 *     darktable KERNELS HOST_CODE [--time]
 *
 * KERNELS is darktable's folder, and HOST_CODE a library of what `kiln-embed --host` made of its files. The run fails
 * unless the two pictures agree after every step. With --time the photo is large, and each kernel is timed too. */
#include "must.h"

#include "base/arith.h"
#include "base/memory.h"

#include <kiln/kiln.h>

#include <math.h>
#include <string.h>

enum {
    HOST,
    POCL,
    SIDES,
    MOST_ARGS = 16,
    MOST_FLOATS = 32,
    TURNS = 15
};

static const double tolerance = 1e-5;

/* The words of `args` are: in, the last step's output; old, the one before; out; w and h; an integer; a float, which
 * has a point; (a vector of floats); [a buffer of floats]; and <bytes of local memory. */
typedef struct step {
    const char *file;
    const char *kernel;
    size_t group[2]; /* Only the kernels with a barrier have one. */
    bool is_mosaic;
    const char *args;
} step;

#define RGGB "2492765332"
#define BLUR "[.05,.09,.12,.15,.18,.15,.12,.09,.05] 4 w h 64"

static const step pipeline[] = {
    {"basic", "rawprepare_1f", {0}, true, "in out w h 0 0 [256,256,256,256] [16000,16000,16000,16000] 0 0"},
    {"basic", "whitebalance_1f", {0}, true, "in out w h [1.3,1,1.2,1] " RGGB " 0 0 [0]"},
    {"basic", "highlights_1f_clip", {0}, true, "in out w h 1. 0 0 " RGGB},
    {"demosaic_ppg", "ppg_demosaic_green", {16, 16}, false, "in out w h " RGGB " <1936"},
    {"demosaic_ppg", "ppg_demosaic_redblue", {16, 16}, false, "in out w h " RGGB " <5184"},
    {"basic", "exposure", {0}, false, "in out w h -.01 .9"},
    {"basic", "flip", {0}, false, "in out w h 2"},
    {"sharpen", "sharpen_hblur", {64, 1}, false, "in out " BLUR " <288"},
    {"sharpen", "sharpen_mix", {0}, false, "old in out w h .5 0."},
    {"soften", "soften_vblur", {1, 64}, false, "in out " BLUR " <1152"},
    {"soften", "soften_mix", {0}, false, "old in out w h .3"},
    {"bspline", "blur_2D_Bspline_horizontal", {0}, false, "in out w h 1"},
    {"bspline", "blur_2D_Bspline_vertical", {0}, false, "in out w h 1"},
    {"extended", "graduatedndp", {0}, false, "in out w h (.1,.2,.3,0) .7 -.5 .0002 .0004"},
    {"extended", "velvia", {0}, false, "in out w h .25 1."},
    {"extended", "vibrance", {0}, false, "in out w h .25"},
    {"extended", "colorcontrast", {0}, false, "in out w h (1,1.05,.95,1) (0,.01,.01,0) 1"},
    {"extended", "relight", {0}, false, "in out w h .01 .5 .2"},
    {"extended", "channelmixer", {0}, false, "in out w h 0 [0,0,0,0,0,0,0,0,0] [.8,.1,.1,.1,.8,.1,.1,.1,.8]"},
    {"extended", "vignette", {0}, false, "in out w h (.001,.001) (1,.7) (2,.5) .5 .6 -.3 -.2 0. 0"},
};

typedef struct side {
    kiln_context *context;
    kiln_queue *queue;
    kiln_image *old;
    kiln_image *in;
    kiln_image *out;
    kiln_kernel *kernel;
    kiln_arg args[MOST_ARGS];
    size_t arg_count;
    float vectors[MOST_ARGS][MOST_FLOATS];
} side;

static uint64_t width = 384;
static uint64_t height = 256;

static void open_side(side *own, const char *device)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.device = device;
    must(kiln_open(&own->context, &params));
    own->queue = kiln_default_queue(own->context);
    uint16_t *raw = NULL;
    must(KN_NEW(raw, width * height));
    uint32_t noise = 1;
    for (uint64_t i = 0; i < width * height; i++) {
        uint64_t row = i / width;
        double x = (double)(i % width);
        double y = (double)row;
        noise = noise * 1664525 + 1013904223;
        raw[i] =
            (uint16_t)(7000 + 4000 * sin(x / 37) * cos(y / 23) + (sin(x / 9 + y / 14) > 0 ? 1500 : 0) + (noise >> 23));
    }
    must(kiln_image_create_2d(own->context, &own->out, (kiln_image_format){KILN_CHANNELS_R, KILN_CHANNEL_U16}, width,
                              height, NULL));
    must(kiln_image_write(own->queue, own->out, NULL, raw, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
    free(raw);
}

static kiln_arg parse_floats(side *own, const char *word)
{
    float *values = own->vectors[own->arg_count];
    size_t count = 0;
    for (char *at = kn_drop_const(word); *at != ')' && *at != ']';)
        values[count++] = strtof(at + 1, &at);
    if (*word == '(')
        return kiln_arg_value(values, count * sizeof(float));
    kiln_buffer *buffer = NULL;
    must(kiln_buffer_create(own->context, &buffer, sizeof own->vectors[0], NULL));
    must(kiln_write(own->queue, buffer, 0, values, sizeof own->vectors[0]));
    return kiln_arg_buffer(buffer);
}

static kiln_arg parse_argument(side *own, const char *word)
{
    if (*word == 'i' || *word == 'o')
        return kiln_arg_image(*word == 'i' ? own->in : word[1] == 'l' ? own->old : own->out);
    if (*word == 'w' || *word == 'h')
        return kiln_arg_i32((int32_t)(*word == 'w' ? width : height));
    if (*word == '(' || *word == '[')
        return parse_floats(own, word);
    if (*word == '<')
        return kiln_arg_local(strtoul(word + 1, NULL, 10));
    if (word[strcspn(word, ". ")] == '.')
        return kiln_arg_f32(strtof(word, NULL));
    return kiln_arg_u32((uint32_t)strtoul(word, NULL, 10));
}

static void prepare(side *own, const step *next, const char *folder)
{
    char path[KN_PATH_BYTES];
    kiln_source *source = NULL;
    snprintf(path, sizeof path, "%s/%s.cl", folder, next->file);
    must(kiln_source_load(&source, path, NULL));
    must(kiln_kernel_get(own->context, &own->kernel, source, next->kernel));
    kiln_source_destroy(&source);

    kiln_image_destroy(&own->old);
    own->old = own->in;
    own->in = own->out;
    const kiln_image_format format = {next->is_mosaic ? KILN_CHANNELS_R : KILN_CHANNELS_RGBA, KILN_CHANNEL_F32};
    must(kiln_image_create_2d(own->context, &own->out, format, width, height, NULL));
    /* The demosaicing leaves a border unwritten. */
    must(kiln_image_fill(own->queue, own->out, NULL, (const double[4]){0}));
    own->arg_count = 0;
    for (const char *word = next->args; word; word = strchr(word, ' '), word += word != NULL, own->arg_count++)
        own->args[own->arg_count] = parse_argument(own, word);
}

static double launch(const side *own, const step *next)
{
    kiln_range range = kiln_range_2d(width, height);
    if (next->group[0])
        memcpy(range.group, (const size_t[3]){next->group[0], next->group[1], 1}, sizeof range.group);
    must(kiln_finish(own->queue));
    double start = kn_now();
    must(kiln_launch(own->queue, own->kernel, range, own->args, own->arg_count));
    must(kiln_finish(own->queue));
    return kn_now() - start;
}

/* Fails if the pictures differ, or if they are flat, as they would be if the kernel had done nothing. */
static double compare(const side sides[SIDES], const step *next)
{
    size_t count = (size_t)(width * height) * (next->is_mosaic ? 1 : 4);
    float *pixels[SIDES];
    for (size_t i = 0; i < SIDES; i++) {
        must(KN_NEW(pixels[i], count));
        must(kiln_image_read(sides[i].queue, pixels[i], sides[i].out, NULL, KILN_PITCH_TIGHT, KILN_PITCH_TIGHT));
    }
    double worst = 0;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double difference = fabs((double)pixels[HOST][i] - (double)pixels[POCL][i]);
        worst = difference <= worst || isnan(worst) ? worst : difference;
        sum += (double)pixels[POCL][i];
    }
    free(pixels[HOST]);
    free(pixels[POCL]);
    if (!(worst <= tolerance) || !(sum > 0.1 * (double)count))
        must(KN_FAIL(KILN_ERR_INVALID_ARGUMENT, "after %s, the pictures differ by %g, and their mean is %g",
                     next->kernel, worst, sum / (double)count));
    return worst;
}

/* Gives the host's speed as a share of PoCL's. */
static double time_in_turns(const side sides[SIDES], const step *next)
{
    double seconds[SIDES][TURNS];
    for (size_t turn = 0; turn < TURNS; turn++)
        for (size_t i = 0; i < SIDES; i++)
            seconds[i][turn] = launch(&sides[i], next);
    for (size_t i = 0; i < SIDES; i++)
        qsort(seconds[i], TURNS, sizeof(double), kn_compare_doubles);
    double ratio = seconds[POCL][TURNS / 2] / seconds[HOST][TURNS / 2];
    printf("   host %7.2f ms   PoCL %7.2f ms %6.2fx", 1e3 * seconds[HOST][TURNS / 2], 1e3 * seconds[POCL][TURNS / 2],
           ratio);
    return ratio;
}

int main(int argc, char **argv)
{
    bool times = argc == 4 && strcmp(argv[3], "--time") == 0;
    if (argc != 3 && !times) {
        fprintf(stderr, "usage: darktable KERNELS HOST_CODE [--time]\n");
        return 2;
    }
    must(kn_library_open(argv[2]) ? KILN_OK : kiln_fail(KILN_ERR_IO, kn_library_error()));
    width *= times ? 5 : 1;
    height *= times ? 5 : 1;
    static side sides[SIDES];
    open_side(&sides[HOST], "host");
    open_side(&sides[POCL], "Portable Computing Language");

    double logs[2] = {0};
    double counts[2] = {0};
    for (const step *next = pipeline; next < pipeline + KN_COUNT_OF(pipeline); next++) {
        bool has_barrier = next->group[0] != 0;
        for (size_t i = 0; i < SIDES; i++) {
            prepare(&sides[i], next, argv[1]);
            launch(&sides[i], next);
        }
        printf("%-27s %-7s within %.1e", next->kernel, has_barrier ? "barrier" : "", compare(sides, next));
        logs[has_barrier] += times ? log(time_in_turns(sides, next)) : 0;
        counts[has_barrier]++;
        printf("\n");
    }
    if (times)
        printf("geometric means: %.2fx without a barrier (the target is 0.9x), and %.2fx with one (0.15x)\n",
               exp(logs[0] / counts[0]), exp(logs[1] / counts[1]));
    for (size_t i = 0; i < SIDES; i++)
        kiln_close(&sides[i].context);
    return EXIT_SUCCESS;
}
