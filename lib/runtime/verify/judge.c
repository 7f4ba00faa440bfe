#include "runtime/verify/judge.h"

#include "base/arith.h"
#include "runtime/host/registry.h"
#include "runtime/image/image.h"
#include "runtime/verify/traits.h"
#include "runtime/verify/verifier.h"

#include <inttypes.h>
#include <math.h>

/* OpenCL allows most functions at most 16 ulp, which leaves room for some hundred steps of them. */
static const double usual_tolerance = 0x1p-10;
/* A GPU's linear filter has weights of 8 bits, and its native_ functions have about 11 good ones. */
static const double rough_tolerance = 0x1p-6;
/* Inputs are nudged by this share of the tolerance, which is more than rounding, and hides no error beyond it. */
static const double nudge_share = 0x1p-4;

/* What host code gets for one argument. */
typedef struct kn_host_value {
    union {
        void *pointer;
        host_image image;
        uint64_t sampler;
        unsigned char floats[16 * sizeof(double)];
    } as;
} kn_host_value;

/* One way in which a sound device might differ from the host. */
typedef struct variation {
    bool is_reversed;
    int rounding;
    int nudge; /* This is 1 or -1 to nudge the floats among the inputs, so that two runs move each both ways. */
    unsigned seed;
} variation;

static const variation variations[] = {{.is_reversed = true},
                                       {.rounding = 1, .nudge = 1, .seed = 1},
                                       {.rounding = -1, .nudge = -1, .seed = 1},
                                       {.rounding = 1},
                                       {.rounding = -1},
                                       {.nudge = 1},
                                       {.nudge = -1},
                                       {.nudge = 1, .seed = 2},
                                       {.nudge = -1, .seed = 2}};

static kiln_status find_code(kn_judge *judge)
{
    const kiln_kernel *kernel = judge->kernel;
    const host_build *build = NULL;
    KILN_TRY(kn_host_find(&build, &kernel->program->build_key));
    for (uint32_t i = 0; i < build->kernel_count; i++)
        if (strcmp(build->kernels[i].name, kernel->name) == 0 && build->kernels[i].parameter_count == kernel->arg_count)
            judge->code = &build->kernels[i];
    if (!judge->code)
        return KN_FAIL(KILN_ERR_NO_DEVICE, "the host code of %s lacks this kernel", kernel->program->name);
    if (!kn_host_has_stack_for(judge->code))
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "its arrays are too large for the host");
    if (kernel->program->executable.has_variables)
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "the variables of %s cannot be copied", kernel->program->name);
    return KILN_OK;
}

/* A driver that does not describe a kernel has let any argument through. */
static bool suits_host(const host_kernel *code, size_t index, const kiln_arg *arg)
{
    host_takes takes = code->parameters[index].takes;
    switch (arg->kind) {
    case KILN_ARG_BUFFER:
        return takes == HOST_TAKES_BUFFER || takes == HOST_TAKES_CONSTANT_BUFFER;
    case KILN_ARG_LOCAL:
        return takes == HOST_TAKES_LOCAL;
    case KILN_ARG_SAMPLER:
        return takes == HOST_TAKES_SAMPLER;
    case KILN_ARG_IMAGE: {
        const kiln_image_info *info = kiln_image_describe(arg->as.image);
        return takes >= HOST_TAKES_READ_ONLY_IMAGE && takes <= HOST_TAKES_READ_WRITE_IMAGE &&
               kiln_pixel_size(info->format) && info->extent[0] && info->extent[1] && info->extent[2];
    }
    default:
        return takes >= HOST_TAKES_INTEGER && arg->bytes == code->sizes[HOST_PARAMETER_BYTES + index];
    }
}

static const kiln_sampler_params *sampler_of(const kiln_arg *arg)
{
    const kn_sampler *sampler = kn_handle_object(arg->as.sampler);
    return &sampler->params;
}

static double pick_tolerance(double of_call, double of_context, double otherwise)
{
    return of_call != KILN_VERIFY_AUTO ? of_call : of_context != KILN_VERIFY_AUTO ? of_context : otherwise;
}

static void set_leeway(kn_judge *judge, const kiln_arg *args, const kiln_verify_params *params)
{
    bool filters = (judge->traits & KN_READS_IMAGES) && (judge->traits & KN_NAMES_LINEAR_FILTER);
    for (size_t i = 0; i < judge->code->parameter_count; i++)
        filters |= args[i].kind == KILN_ARG_SAMPLER && (sampler_of(&args[i])->flags & KILN_SAMPLE_LINEAR);
    const kiln_verify_params *usual = &judge->kernel->context->verifier->tolerances;
    bool is_rough = filters || (judge->traits & KN_HAS_ROUGH_MATHS);
    judge->leeway = (kn_leeway){
        .absolute = pick_tolerance(params->absolute, usual->absolute, 0),
        .relative = pick_tolerance(params->relative, usual->relative, is_rough ? rough_tolerance : usual_tolerance),
        .is_rough = is_rough,
        .uses_atomics = judge->traits & KN_USES_ATOMICS};
}

kiln_status kn_judge_prepare(kn_judge *judge, kiln_kernel *kernel, const kiln_arg *args,
                             const kiln_verify_params *params)
{
    *judge = (kn_judge){.kernel = kernel};
    KILN_TRY(find_code(judge));
    size_t count = judge->code->parameter_count;
    for (size_t i = 0; i < count; i++)
        if (!suits_host(judge->code, i, &args[i]))
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "the host cannot take argument %zu", i);
    KILN_TRY(kn_kernel_traits(&judge->traits, kernel));
    set_leeway(judge, args, params);
    KILN_TRY(KN_NEW(judge->values, count));
    KILN_TRY(KN_NEW(judge->addresses, count));
    KILN_TRY(KN_NEW(judge->local_bytes, count));
    KILN_TRY(KN_NEW(judge->comparisons, count));
    judge->launch =
        (kn_host_repetition){.code = judge->code, .args = judge->addresses, .local_bytes = judge->local_bytes};
    KILN_TRY(kn_copies_make(&judge->copies, judge->code, args));
    return kn_verifier_host_queue(&judge->host_queue, kernel->context->verifier);
}

static kn_value_format format_of(const kn_judge *judge, size_t index)
{
    const kiln_arg *arg = &judge->copies.args[index];
    return arg->kind == KILN_ARG_IMAGE ? kn_format_of_pixels(kiln_image_describe(arg->as.image)->format)
                                       : kn_format_of_type(judge->code->parameters[index].base_type);
}

static host_image image_at(unsigned char *pixels, const kiln_image_info *info)
{
    const cl_image_format format = kn_image_format_to_cl(info->format);
    uint64_t pixel_bytes = kiln_pixel_size(info->format);
    return (host_image){.pixels = pixels,
                        .extent = {info->extent[0], info->extent[1], info->extent[2]},
                        .row_pitch = info->extent[0] * pixel_bytes,
                        .slice_pitch = info->extent[1] * info->extent[0] * pixel_bytes,
                        .order = format.image_channel_order,
                        .type = format.image_channel_data_type,
                        .pixel_bytes = (uint32_t)pixel_bytes};
}

static uint64_t sampler_bits(const kiln_sampler_params *params)
{
    static const unsigned modes[] = {[KILN_ADDRESS_EDGE] = HOST_ADDRESS_CLAMP_TO_EDGE,
                                     [KILN_ADDRESS_BORDER] = HOST_ADDRESS_CLAMP,
                                     [KILN_ADDRESS_REPEAT] = HOST_ADDRESS_REPEAT,
                                     [KILN_ADDRESS_MIRROR] = HOST_ADDRESS_MIRRORED_REPEAT,
                                     [KILN_ADDRESS_NONE] = HOST_ADDRESS_NONE};
    return modes[params->addressing] | (params->flags & KILN_SAMPLE_NORMALIZED ? HOST_NORMALIZED_COORDS : 0u) |
           (params->flags & KILN_SAMPLE_LINEAR ? HOST_FILTER_LINEAR : HOST_FILTER_NEAREST);
}

static void set_argument(kn_judge *judge, size_t index, unsigned char *snapshot, const variation *how)
{
    const kiln_arg *arg = &judge->copies.args[index];
    kn_host_value *value = &judge->values[index];
    unsigned char *data = snapshot + judge->copies.places[index].offset;
    size_t bytes = judge->copies.places[index].bytes;
    judge->addresses[index] = value;
    if (arg->kind == KILN_ARG_BUFFER) {
        value->as.pointer = arg->as.buffer ? data : NULL;
    } else if (arg->kind == KILN_ARG_IMAGE) {
        value->as.image = image_at(data, kiln_image_describe(arg->as.image));
    } else if (arg->kind == KILN_ARG_SAMPLER) {
        value->as.sampler = sampler_bits(sampler_of(arg));
    } else if (arg->kind == KILN_ARG_LOCAL) {
        judge->local_bytes[index] = arg->bytes;
    } else if (arg->bytes > sizeof value->as.floats) {
        judge->addresses[index] = kn_drop_const(arg->as.value);
    } else {
        bytes = arg->bytes;
        data = memcpy(value->as.floats, arg->kind == KILN_ARG_VALUE ? arg->as.value : arg->as.scalar, bytes);
    }
    double share = nudge_share * fmin(judge->leeway.relative, rough_tolerance);
    if (how->nudge)
        kn_nudge(data, bytes, format_of(judge, index).type, how->nudge * share, how->seed * (2 * index + 1));
}

/* Only groups can be reversed, so each work-item becomes one where the kernel cannot tell. */
static bool can_reverse_items(const kn_judge *judge)
{
    return (judge->traits & KN_IGNORES_GROUPS) && !judge->code->required_group[0];
}

static kiln_status run_on_host(kn_judge *judge, unsigned char *snapshot, const variation *how)
{
    memcpy(snapshot, judge->copies.before, judge->copies.bytes);
    for (size_t i = 0; i < judge->copies.count; i++)
        set_argument(judge, i, snapshot, how);
    kn_host_repetition launch = judge->launch;
    launch.is_reversed = how->is_reversed;
    launch.rounding = how->rounding;
    if (how->is_reversed && can_reverse_items(judge))
        launch.group[0] = launch.group[1] = launch.group[2] = 1;
    bool has_rounded = false;
    cl_int error = kn_host_repeat(judge->host_queue, &has_rounded, &launch);
    if (!judge->has_host_result)
        judge->leeway.rounds = has_rounded || judge->leeway.is_rough;
    return kn_cl_status(error, "repeat it on the host");
}

static kiln_status compare(kn_judge *judge)
{
    const kn_copies *copies = &judge->copies;
    for (size_t i = 0; i < copies->count; i++) {
        const kn_place *place = &copies->places[i];
        if (!place->is_written)
            continue;
        free(judge->comparisons[i].is_suspect);
        judge->comparisons[i] = (kn_comparison){.format = format_of(judge, i),
                                                .leeway = &judge->leeway,
                                                .bytes = place->bytes,
                                                .before = copies->before + place->offset,
                                                .device = copies->device + place->offset,
                                                .host = copies->host + place->offset,
                                                .varied = copies->varied + place->offset};
        KILN_TRY(kn_comparison_start(&judge->comparisons[i]));
    }
    return KILN_OK;
}

/* Returns the number of arguments if none fails. */
static size_t first_failing(const kn_judge *judge)
{
    size_t index = 0;
    while (index < judge->copies.count &&
           !(judge->comparisons[index].suspects && kn_comparison_fails(&judge->comparisons[index])))
        index++;
    return index;
}

static void print_position(char *text, size_t capacity, const kiln_arg *arg, kn_value_format format, size_t index)
{
    unsigned lanes = format.lanes == 3 ? 4 : format.lanes;
    uint64_t element = index / lanes;
    if (arg->kind == KILN_ARG_IMAGE) {
        const uint64_t *extent = kiln_image_describe(arg->as.image)->extent;
        snprintf(text, capacity, "pixel (%" PRIu64 ", %" PRIu64 ", %" PRIu64 "), channel %zu", element % extent[0],
                 element / extent[0] % extent[1], element / extent[0] / extent[1], index % lanes);
    } else if (format.is_opaque) {
        snprintf(text, capacity, "byte %" PRIu64, element * 4);
    } else if (lanes > 1) {
        snprintf(text, capacity, "index %" PRIu64 ", lane %zu", element, index % lanes);
    } else {
        snprintf(text, capacity, "index %" PRIu64, element);
    }
}

static kiln_status accuse(const kn_judge *judge, size_t index)
{
    const kn_comparison *found = &judge->comparisons[index];
    const host_parameter *parameter = &judge->code->parameters[index];
    size_t first = kn_comparison_first_suspect(found);
    char position[112];
    print_position(position, sizeof position, &judge->copies.args[index], found->format, first);
    return KN_FAIL(KILN_ERR_MISMATCH,
                   "argument %zu (%s %s) has %s at %s, where the host has %s; %zu of its %zu values differ on %s",
                   index, parameter->type, parameter->name, kn_comparison_text(found, found->device, first).text,
                   position, kn_comparison_text(found, found->host, first).text, found->suspects, found->count,
                   judge->kernel->context->device.info.name);
}

kiln_status kn_judge_decide(kn_judge *judge)
{
    size_t count = judge->copies.count;
    if (!judge->has_host_result)
        KILN_TRY(run_on_host(judge, judge->copies.host, &(variation){0}));
    judge->has_host_result = true;
    KILN_TRY(compare(judge));
    for (size_t v = 0; v < KN_COUNT_OF(variations) && first_failing(judge) < count; v++) {
        const variation *how = &variations[v];
        if (!how->is_reversed && kn_leeway_is_exact(&judge->leeway))
            continue;
        KILN_TRY(run_on_host(judge, judge->copies.varied, how));
        for (size_t i = 0; i < count; i++)
            (how->is_reversed ? kn_comparison_excuse_order : kn_comparison_excuse_rounding)(&judge->comparisons[i]);
    }
    size_t failing = first_failing(judge);
    if (failing < count && (judge->traits & KN_SEES_ORDER_OF_ATOMICS) && !can_reverse_items(judge))
        return KN_FAIL(KILN_ERR_UNSUPPORTED, "argument %zu differs, but may depend on the order of atomics in a group",
                       failing);
    return failing < count ? accuse(judge, failing) : KILN_OK;
}

void kn_judge_release(kn_judge *judge)
{
    if (judge->host_queue)
        kn_host_calls()->clReleaseCommandQueue(judge->host_queue);
    for (size_t i = 0; i < judge->copies.count; i++)
        free(judge->comparisons[i].is_suspect);
    kn_copies_release(&judge->copies);
    free(judge->values);
    free(judge->addresses);
    free(judge->local_bytes);
    free(judge->comparisons);
}
