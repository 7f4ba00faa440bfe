/* 2-D convolution, as ONNX's Conv has it: a cross-correlation, with zeros for padding. ops.h has the rules that hold
 * for every op.
 *
 * The input and the output have rank 4, with their axes in the order of the layout. The filters are
 * [output channels, input channels / groups, height, width] in either layout, and the bias is [output channels], or
 * NULL. All are f32, or all are f16; sums are kept in f32. */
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
    KILN_CONV_AUTO = 0,          /* the stored choice, else a heuristic's; it never searches */
    KILN_CONV_DIRECT = 1,        /* has a path of its own for depthwise filters */
    KILN_CONV_IMPLICIT_GEMM = 2, /* never needs workspace */
    KILN_CONV_IM2COL = 3,
    /* For 3 x 3 filters, with no stride or dilation. Its maths is relaxed, so it runs only if it is named or `relaxed`
     * is set: its error is in proportion to the largest input of a 6 x 6 tile, and a NaN or an infinity may spread to
     * all of the 4 x 4 tiles of output that it touches. */
    KILN_CONV_WINOGRAD = 4,
    KILN_CONV_CLBLAST = 5
} kiln_conv_algo;

/* Such as "implicit-gemm"; NULL for a value that is no algorithm. The text is static. */
KILN_API const char *kiln_conv_algo_name(kiln_conv_algo algo);

typedef struct kiln_conv_params {
    size_t size;
    int64_t stride[2];   /* down, then across */
    int64_t dilation[2]; /* likewise */
    int64_t pad[4];      /* top, left, bottom, right */
    int64_t groups;
    /* KILN_CONV_AUTO picks within it, and a named algorithm that needs more is KILN_ERR_OUT_OF_MEMORY. Auto is the
     * device's largest buffer. The prepared filters do not count. */
    uint64_t workspace_limit;
    kiln_conv_layout layout;
    kiln_conv_algo algo; /* one that does not apply is KILN_ERR_UNSUPPORTED */
    bool relu;           /* after the bias; NaN stays NaN */
    bool reserved[6];
    /* Lets KILN_CONV_AUTO take Winograd. Without it, an output depends only on the inputs under its filter, and with n
     * products it is within (n + 2) * 2^-24 of the sum of their and the bias's magnitudes. */
    bool relaxed;
} kiln_conv_params;

#define KILN_CONV_PARAMS_INIT                                                                                       \
    {                                                                                                               \
        sizeof(kiln_conv_params), {1, 1}, {1, 1}, {0, 0, 0, 0}, 1, KILN_BYTES_AUTO, KILN_CONV_NCHW, KILN_CONV_AUTO, \
            false, {false}, false                                                                                   \
    }

/* Prepares the filters anew at each call; a plan does that once. */
KILN_API kiln_status kiln_conv2d(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *in,
                                 const kiln_tensor *filters, const kiln_tensor *bias, const kiln_conv_params *params);

/* Whether an algorithm applies, and fits its workspace, shows when a plan is made. */
KILN_API kiln_status kiln_conv2d_check(const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *in,
                                       const kiln_tensor *filters, const kiln_tensor *bias,
                                       const kiln_conv_params *params);

/* An algorithm, and its own copy of the filters and the bias, for inputs of one shape and type. Running does not
 * change it, so threads and queues may share one. */
typedef struct kiln_conv_plan kiln_conv_plan;

/* Of `in`, only the shape and the type matter. The copying is queued, so another queue must wait for it as for any
 * buffer's contents. */
KILN_API kiln_status kiln_conv_plan_create(kiln_queue *queue, kiln_conv_plan **plan, const kiln_tensor *in,
                                           const kiln_tensor *filters, const kiln_tensor *bias,
                                           const kiln_conv_params *params);

/* Work that is already queued still completes. */
KILN_API void kiln_conv_plan_destroy(kiln_conv_plan **plan);

/* Kiln owns this struct, as long as the plan lives. Later versions add fields at its end. */
typedef struct kiln_conv_plan_info {
    kiln_conv_algo algo;      /* never KILN_CONV_AUTO */
    uint64_t workspace_bytes; /* all that a run needs besides its tensors and the plan */
    uint64_t filter_bytes;    /* that the plan holds on the device */
    kiln_tensor out;          /* dense, with no buffer */
} kiln_conv_plan_info;

KILN_API const kiln_conv_plan_info *kiln_conv_plan_describe(const kiln_conv_plan *plan);

/* The workspace is a buffer of at least workspace_bytes that holds neither tensor, and its contents are lost. NULL
 * borrows the queue's scratch. */
KILN_API kiln_status kiln_conv_plan_run(kiln_queue *queue, const kiln_conv_plan *plan, const kiln_tensor *out,
                                        const kiln_tensor *in, kiln_buffer *workspace);

/* Runs kiln_find over every algorithm, with the heuristic's pick as the default. KILN_CONV_AUTO then takes the best
 * that fits its workspace limit, for these shapes, this type and these params, with any bias and with or without ReLU.
 *
 * Of `in` and `filters`, only the shapes and the type matter: it makes dense tensors of its own, with seeded values.
 * The smaller of the two workspace limits holds, and `algo` is ignored. A finding's index is its algorithm less 1. Its
 * error is relative to the usual size of an output, and the automatic tolerance follows from the filters' size.
 *
 * Winograd is tried only with `relaxed` or KILN_FIND_ALLOW_RELAXED. Such a ranking serves the calls without `relaxed`
 * too, which get the best of the other algorithms. */
KILN_API kiln_status kiln_conv2d_find(kiln_queue *queue, kiln_findings **findings, const kiln_tensor *in,
                                      const kiln_tensor *filters, const kiln_conv_params *params,
                                      const kiln_find_params *find_params);

#ifdef __cplusplus
}
#endif

#endif
