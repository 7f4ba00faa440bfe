/* What the parts of convolution share. shape.c checks the arguments, and plan.c picks an algorithm and holds it. A
 * method is the implementation of one algorithm in one kernel family. */
#ifndef KN_OPS_CONV_CONV_H
#define KN_OPS_CONV_CONV_H

#include "ops/common/kernels.h"

#include "conv/layout.h"

#include <kiln/conv.h>

enum {
    KN_CONV_ALGO_END = KILN_CONV_CLBLAST + 1
};

/* A convolution whose arguments have passed their checks. */
typedef struct kn_conv_problem {
    conv_shape shape; /* Its views are dense. With no input channels, it has one that is all padding. */
    kiln_conv_params params;
    kiln_tensor in; /* The input and the output are dense, and have no buffer. */
    kiln_tensor out;
} kn_conv_problem;

kiln_status kn_conv_describe(kn_conv_problem *problem, const kiln_device_info *device, const kiln_tensor *in,
                             const kiln_tensor *filters, const kiln_tensor *bias, const kiln_conv_params *given);
conv_view kn_conv_view_of(const kiln_tensor *tensor, kiln_conv_layout layout);

static inline uint64_t kn_conv_pixels(const conv_shape *shape)
{
    return (uint64_t)shape->images * shape->y.out * shape->x.out;
}

/* Gives the number of products in one output. */
static inline uint64_t kn_conv_depth(const conv_shape *shape)
{
    return (uint64_t)shape->y.taps * shape->x.taps * shape->in_channels;
}

/* The layouts in which a method may want its filters. cl/conv/layout.h describes them. */
typedef enum kn_conv_packing {
    KN_CONV_PACK_GROUPS,
    KN_CONV_PACK_AS_ONE_GROUP,
    KN_CONV_PACK_REPEATED, /* This packs depthwise filters as one group, with repeats. */
    KN_CONV_PACK_WINOGRAD,
    KN_CONV_PACK_PLAIN /* This is dense f32 in the caller's order. A missing bias gets no buffer. */
} kn_conv_packing;

/* All that a method has to work with. Until it runs there are no buffers, and the shape's views are dense. */
typedef struct kn_conv_job {
    conv_shape shape;
    kiln_conv_layout layout;
    kiln_context *context;
    kn_kernels kernels; /* These are the kernels of the method's program. */
    kn_kernels product; /* These are the matrix product's, for a method that uses it. */
    uint32_t parts;     /* The gpu family's im2col splits the depth into this many. */
    kiln_buffer *filters;
    kiln_buffer *bias; /* This holds zeros if the caller gave no bias. */
    kiln_buffer *in;
    kiln_buffer *out;
    kiln_buffer *workspace;
} kn_conv_job;

/* Most kernels start with these arguments. */
#define KN_CONV_ARGS(job)                                                                     \
    kiln_arg_buffer((job)->out), kiln_arg_buffer((job)->in), kiln_arg_buffer((job)->filters), \
        kiln_arg_buffer((job)->bias), KN_ARG_STRUCT((job)->shape)

typedef struct kn_conv_needs {
    uint64_t workspace_bytes;
    kn_conv_packing packing;
} kn_conv_needs;

/* No function of a method is called for an empty output. */
typedef struct kn_conv_method {
    const kn_builtin *program; /* It has the kernel of cl/conv/pack.cl. It is NULL with KN_CONV_PACK_PLAIN. */
    /* Gives the method's needs, or refuses a problem that it does not apply to. It runs before any program is built,
     * and so must not look at the job's kernels. Nor may the result depend on the views, which differ between runs.
     * NULL stands for no workspace, and KN_CONV_PACK_GROUPS. */
    kiln_status (*measure)(kn_conv_needs *needs, const kn_conv_job *job);
    /* If set, this gets any further kernels, and refuses what the driver's limits rule out. */
    kiln_status (*prepare)(kn_conv_job *job);
    kiln_status (*run)(const kn_conv_job *job);
} kn_conv_method;

typedef struct kn_conv_family {
    const kn_conv_method *methods[KN_CONV_ALGO_END]; /* The index is the algorithm. */
    /* Guesses at the fastest algorithm with full maths. */
    kiln_conv_algo (*guess)(const kn_conv_job *job);
    /* Guesses whether Winograd would beat that one, supposing that it applies. */
    bool (*winograd_pays)(const kn_conv_job *job);
} kn_conv_family;

extern const kn_conv_family kn_conv_cpu_family;
extern const kn_conv_family kn_conv_gpu_family;
extern const kn_conv_family kn_conv_unstaged_gpu_family;
extern const kn_conv_method kn_conv_gpu_winograd;
extern const kn_conv_method kn_conv_cpu_im2col;
extern const kn_conv_method kn_conv_gpu_im2col;
extern const kn_conv_method kn_conv_clblast;

extern const kn_builtin kn_conv_direct_program;
extern const kn_builtin kn_conv_patches_program;
extern const kn_builtin kn_conv_winograd_program;

static inline kiln_math kn_conv_math_of(kiln_conv_algo algo)
{
    return algo == KILN_CONV_WINOGRAD ? KILN_MATH_RELAXED : KILN_MATH_FULL;
}

static inline uint64_t kn_conv_winograd_tiles(const conv_shape *shape)
{
    return shape->images * kn_divide_up(shape->y.out, WINOGRAD_TILE) * kn_divide_up(shape->x.out, WINOGRAD_TILE);
}

static inline bool kn_conv_tiles_are_half_full(const conv_shape *shape)
{
    return 2 * kn_conv_pixels(shape) >= kn_conv_winograd_tiles(shape) * WINOGRAD_TILE * WINOGRAD_TILE;
}

/* Gives the algorithm and the workspace that a plan would have if no choice were stored. It builds nothing. */
kiln_status kn_conv_plan_estimate(kiln_conv_plan_info *info, const kn_conv_problem *problem, kiln_context *context);

/* Offers the names of the algorithms that a search has ranked for the problem, best first, until one is accepted. */
kiln_status kn_conv_offer_stored(const kn_conv_problem *problem, kiln_context *context,
                                 bool (*accept)(void *user, const char *name), void *user);

/* Makes the job's filters and bias, and queues their packing. With `borrow`, they are the queue's scratch memory. */
kiln_status kn_conv_prepare_filters(kn_conv_job *job, kn_conv_packing packing, const kiln_tensor *filters,
                                    const kiln_tensor *bias, bool borrow);

#endif
