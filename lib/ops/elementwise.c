/* Elementwise max, with broadcasting. */
#include "ops/family.h"
#include "ops/tensor.h"
#include "ops/walk.h"

#include <kiln/ops.h>

extern const kiln_source kn_elementwise_cpu;
extern const kiln_source kn_elementwise_gpu;
const kn_builtin kn_elementwise_program = {&kn_elementwise_cpu, &kn_elementwise_gpu, &kn_plain_flavor, 1};

enum {
    STREAMED_RUN = 256 /* shorter runs would stream parts of cache lines */
};

typedef struct job {
    kn_kernels kernels;
    const kiln_tensor *operands[WALK_OPERANDS]; /* the output, then the inputs */
} job;

/* Shapes line up at their ends. */
static int64_t extent_from_end(const kiln_tensor *tensor, int distance)
{
    return distance <= tensor->rank ? tensor->shape[tensor->rank - distance] : 1;
}

static kiln_status broadcast(const char *op, kiln_tensor *result, const kiln_tensor *a, const kiln_tensor *b)
{
    KN_TRY(kn_check_shape(op, "a", a));
    KN_TRY(kn_check_shape(op, "b", b));
    kiln_tensor both = {.rank = KN_MAX(a->rank, b->rank)};
    for (int distance = 1; distance <= both.rank; distance++) {
        int64_t left = extent_from_end(a, distance);
        int64_t right = extent_from_end(b, distance);
        if (left != right && left != 1 && right != 1)
            return KN_INVALID("%s: shapes %s and %s do not broadcast", op, kn_shape_of(a).text, kn_shape_of(b).text);
        both.shape[both.rank - distance] = left == 1 ? right : left;
    }
    result->rank = both.rank;
    memcpy(result->shape, both.shape, sizeof both.shape);
    return KILN_OK;
}

kiln_status kiln_broadcast_shape(kiln_tensor *result, const kiln_tensor *a, const kiln_tensor *b)
{
    KN_REQUIRE("broadcast", result);
    return broadcast("broadcast", result, a, b);
}

static kiln_tensor stretched_to(const kiln_tensor *out, const kiln_tensor *in)
{
    kiln_tensor view = *in;
    view.rank = out->rank;
    for (int distance = 1; distance <= out->rank; distance++) {
        view.shape[out->rank - distance] = out->shape[out->rank - distance];
        view.strides[out->rank - distance] = extent_from_end(in, distance) == 1 ? 0 : in->strides[in->rank - distance];
    }
    return view;
}

static kiln_status check_max(const kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *a,
                             const kiln_tensor *b)
{
    KN_TRY(kn_check_input("max", "a", queue, a, KILN_F32));
    KN_TRY(kn_check_input("max", "b", queue, b, KILN_F32));
    kiln_tensor expected = {0};
    KN_TRY(broadcast("max", &expected, a, b));
    KN_TRY(kn_check_output("max", "out", queue, out, KILN_F32));
    if (!kn_same_shape(out, &expected))
        return KN_INVALID("max: out has shape %s, but the inputs broadcast to %s", kn_shape_of(out).text,
                          kn_shape_of(&expected).text);
    return KILN_OK;
}

static bool fits_quads(const kn_walk *walk)
{
    bool fits = walk->stride[0].of[0] == 1 && (walk->rank == 1 || walk->size[0] % 4 == 0);
    for (int i = 0; i < WALK_OPERANDS; i++)
        fits =
            fits && (walk->stride[0].of[i] == 0 || (walk->stride[0].of[i] == 1 && kn_walk_is_quad_aligned(walk, i, 1)));
    return fits;
}

static kiln_status launch_slice(void *user, const kn_walk *walk)
{
    const job *work = user;
    const kn_kernels *kernels = &work->kernels;
    kiln_arg out = kiln_arg_buffer(work->operands[0]->buffer);
    kiln_arg a = kiln_arg_buffer(work->operands[1]->buffer);
    kiln_arg b = kiln_arg_buffer(work->operands[2]->buffer);
    if (!kernels->gpu) {
        bool streaming = kn_should_stream(walk->count) && walk->size[0] >= STREAMED_RUN;
        return KN_LAUNCH(kernels, "max_runs", kn_divide_up(walk->count, KN_CPU_CHUNK), out, a, b, KN_ARG_STRUCT(*walk),
                         kiln_arg_u32(KN_CPU_CHUNK), kiln_arg_u32(streaming));
    }
    if (fits_quads(walk))
        return KN_LAUNCH(kernels, "max_quads", kn_divide_up(walk->count, 4 * (uint64_t)kernels->group), out, a, b,
                         KN_ARG_STRUCT(*walk));
    return KN_LAUNCH(kernels, "max_strided", kn_divide_up(walk->count, kernels->group), out, a, b,
                     KN_ARG_STRUCT(*walk));
}

kiln_status kiln_max(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *a, const kiln_tensor *b)
{
    KN_TRY(check_max(queue, out, a, b));
    if (kn_element_count(out) == 0)
        return KILN_OK;
    kiln_tensor left = stretched_to(out, a);
    kiln_tensor right = stretched_to(out, b);
    if (!kn_same_view(out, &left))
        KN_TRY(kn_check_apart("max", "out", out, "a", a));
    if (!kn_same_view(out, &right))
        KN_TRY(kn_check_apart("max", "out", out, "b", b));

    job work = {.operands = {out, &left, &right}};
    KN_TRY(kn_kernels_get(&work.kernels, queue, &kn_elementwise_program, 0));
    kn_space space = kn_space_of(work.operands, WALK_OPERANDS);
    return kn_space_slice(&space, work.kernels.slice_elements, launch_slice, &work);
}
