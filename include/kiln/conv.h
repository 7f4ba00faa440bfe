/* 2-D convolution, as ONNX's Conv defines it: a cross-correlation, with zeros for padding. ops.h has the rules that
 * hold for every op.
 *
 * The input and the output have rank 4, with their axes in the order of the layout. The filters are [output channels,
 * input channels / groups, height, width] in either layout, and the bias is [output channels], or NULL. The tensors are
 * all f32 or all f16, and sums are kept in f32. */
#ifndef KILN_CONV_H
#define KILN_CONV_H

#include <kiln/finder.h>
#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kiln_conv_layout {
    KILN_CONV_NCHW = 0,
    KILN_CONV_NHWC = 1
} kiln_conv_layout;

typedef enum kiln_conv_algo {
    KILN_CONV_AUTO = 0,          /* Takes the stored choice, or else a heuristic's. It never searches. */
    KILN_CONV_DIRECT = 1,        /* Depthwise filters have a path of their own in this algorithm. */
    KILN_CONV_IMPLICIT_GEMM = 2, /* This algorithm never needs a workspace. */
    KILN_CONV_IM2COL = 3,
    /* Winograd applies to 3 x 3 filters with no stride or dilation. Its maths is relaxed, so it runs only if it is
     * named or `relaxed` is set. Its error is in proportion to the largest input of a 6 x 6 tile, and a NaN or an
     * infinity may spread to all of the 4 x 4 tiles of output that it touches. */
    KILN_CONV_WINOGRAD = 4,
    KILN_CONV_CLBLAST = 5
} kiln_conv_algo;

/* Gives a static name such as "implicit-gemm", or NULL for a value that is no algorithm. */
KILN_API const char *kiln_conv_algo_name(kiln_conv_algo algo);

typedef struct kiln_conv_params {
    size_t size;
    int64_t stride[2]; /* The stride and the dilation are vertical first, and 1 by default. */
    int64_t dilation[2];
    int64_t pad[4]; /* The order is top, left, bottom, right. */
    int64_t groups;
    /* The most workspace to use, in bytes. KILN_CONV_AUTO picks an algorithm that fits, and a named one that needs more
     * is KILN_ERR_OUT_OF_MEMORY. The default is the device's largest buffer. The prepared filters do not count. */
    uint64_t workspace_limit;
    kiln_conv_layout layout;
    kiln_conv_algo algo; /* An algorithm that does not apply is KILN_ERR_UNSUPPORTED. */
    bool relu;           /* The ReLU comes after the bias, and keeps NaN. */
    bool reserved[6];
    /* Lets KILN_CONV_AUTO take Winograd. Without it, an output depends only on the inputs under its filter. With n
     * products, its error is then at most (n + 2) * 2^-24 times the sum of the magnitudes of the products and the
     * bias. */
    bool relaxed;
} kiln_conv_params;

#define KILN_CONV_PARAMS_INIT                                                                                      \
    {                                                                                                              \
        KILN_FIELD_(size, sizeof(kiln_conv_params)), KILN_FIELD_(stride, {1, 1}), KILN_FIELD_(dilation, {1, 1}),   \
            KILN_FIELD_(pad, {0, 0, 0, 0}), KILN_FIELD_(groups, 1), KILN_FIELD_(workspace_limit, KILN_BYTES_AUTO), \
            KILN_FIELD_(layout, KILN_CONV_NCHW), KILN_FIELD_(algo, KILN_CONV_AUTO), KILN_FIELD_(relu, false),      \
            KILN_FIELD_(reserved, {false}), KILN_FIELD_(relaxed, false)                                            \
    }
KILN_API size_t kiln_conv_params_init(kiln_conv_params *params, size_t size);

/* Convolves `in`. It prepares the filters anew at each call, which a plan does only once. */
KILN_API kiln_status kiln_conv2d(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in,
                                 const kiln_tensor *filters, const kiln_tensor *bias, const kiln_conv_params *params);

/* The check does not tell whether an algorithm applies or fits its workspace. Making a plan does. */
KILN_API kiln_status kiln_conv2d_check(const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *in,
                                       const kiln_tensor *filters, const kiln_tensor *bias,
                                       const kiln_conv_params *params);

/* A plan holds an algorithm and its own copy of the filters and the bias, for inputs of one shape and type. Running a
 * plan does not change it, so threads and queues may share one. */
typedef struct kiln_conv_plan kiln_conv_plan;

/* Makes a plan, which the caller destroys. Only the shape and the type of `in` matter. Copying the filters is queued,
 * so another queue must wait for that as for any buffer's contents. */
KILN_API kiln_status kiln_conv_plan_create(kiln_queue *queue, kiln_conv_plan **plan, const kiln_tensor *in,
                                           const kiln_tensor *filters, const kiln_tensor *bias,
                                           const kiln_conv_params *params);

/* Destroys the plan and clears the handle. Work that is already queued still completes. */
KILN_API void kiln_conv_plan_destroy(kiln_conv_plan **plan);

/* The plan owns this struct. Later versions add fields at its end. */
typedef struct kiln_conv_plan_info {
    kiln_conv_algo algo;      /* This is never KILN_CONV_AUTO. */
    uint64_t workspace_bytes; /* A run needs no other memory besides its tensors and the plan. */
    uint64_t filter_bytes;    /* The plan holds this much on the device. */
    kiln_tensor out;          /* This describes a dense output, and has no buffer. */
} kiln_conv_plan_info;

KILN_API const kiln_conv_plan_info *kiln_conv_plan_describe(const kiln_conv_plan *plan);

/* Convolves `in` as planned. The workspace is a buffer of at least workspace_bytes that holds neither tensor, and its
 * contents are lost. With a NULL workspace, the run borrows the queue's scratch memory. */
KILN_API kiln_status kiln_conv_plan_run(kiln_queue *queue, const kiln_conv_plan *plan, const kiln_tensor *out,
                                        const kiln_tensor *in, kiln_buffer *workspace);

/* Runs kiln_find over every algorithm, with the heuristic's pick as the default. From then on KILN_CONV_AUTO takes the
 * best that fits its workspace limit, for these shapes, this type and these params, with any bias and with or without
 * ReLU. The caller destroys the findings.
 *
 * Only the shapes and the type of `in` and `filters` matter, since the search makes dense tensors of its own with
 * seeded values. The smaller of the two workspace limits holds, and `algo` is ignored. A finding's index is its
 * algorithm less 1. Its error is relative to the usual size of an output, and the automatic tolerance follows from the
 * filters' size.
 *
 * Winograd is tried only with `relaxed` or KILN_FIND_ALLOW_RELAXED. Such a ranking also serves the calls without
 * `relaxed`, which get the best of the other algorithms. */
KILN_API kiln_status kiln_conv2d_find(kiln_queue *queue, kiln_findings **findings, const kiln_tensor *in,
                                      const kiln_tensor *filters, const kiln_conv_params *params,
                                      const kiln_find_params *find_params);

#ifdef __cplusplus
}
#endif

#endif
