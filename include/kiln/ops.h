/* The ready-made ops, and the rules that hold for all of them.
 *
 * An op checks its arguments, queues its work and returns. A refused call leaves the output untouched. The caller owns
 * every tensor, and Kiln keeps no pointer to a tensor or to params after the call. Params may be NULL, for the defaults
 * of their _INIT macro. An op is as thread-safe as the queue that it is given.
 *
 * Tensors may have any strides, and may be empty. f64 needs a device that has double; f16 needs nothing, and is
 * computed in f32. Results repeat bit for bit on one device and kernel family, as long as the stored choices of
 * finder.h stay the same.
 *
 * An output may be exactly one of its inputs where the op says so; any other overlap is refused. Two views that
 * interleave in one buffer count as separate if they have the same strides. Other views must not share a byte range.
 *
 * Each op has a _check function, which looks at no buffer. It refuses the inputs that the op would refuse, and sets
 * `out` to the dense tensor that the op gives, with no buffer. Its device may be NULL; given one, it also refuses what
 * that device cannot do or hold. */
#ifndef KILN_OPS_H
#define KILN_OPS_H

#include <kiln/bundle.h>
#include <kiln/conv.h>
#include <kiln/elementwise.h>
#include <kiln/histogram.h>
#include <kiln/matmul.h>
#include <kiln/reduce.h>
#include <kiln/softmax.h>
#include <kiln/stats.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts building the programs of every op on f32, and of the SVM, in the background, and returns at once.
 * kiln_counters shows the progress. */
KILN_API kiln_status kiln_warm_up(kiln_context *context);

typedef struct kiln_op_spec {
    /* One of "elementwise", "elementwise_quantized", "convert", "reduce", "softmax", "histogram", "stats", "matmul",
     * "conv2d" and "svm". "softmax" includes its gradient. */
    const char *op;
    kiln_type type; /* The type of the input, or for "convert" that of the output. The SVM takes f32 and f64 alike. */
} kiln_op_spec;

/* Does the same for these ops and types alone, in their order. It starts nothing if it refuses any of them: an unknown
 * name or type gives KILN_ERR_INVALID_ARGUMENT, and a type that the op cannot take on this device
 * KILN_ERR_UNSUPPORTED. */
KILN_API kiln_status kiln_warm_up_ops(kiln_context *context, const kiln_op_spec *ops, size_t count);

/* A list of the programs behind the ops and the SVM, for a tool that compiles them without a device. It never changes,
 * so threads may share it. */
typedef struct kiln_builtin_list kiln_builtin_list;

/* The list owns this struct and all that it points to. Later versions add fields at its end. */
typedef struct kiln_builtin_program {
    kiln_program_spec spec;
    bool needs_double;
    bool needs_sub_groups; /* The list of the same family and size without sub-groups has its fallback. */
} kiln_builtin_program;

/* Lists every program that a context with these launch hints could ask for, whatever the types. The family must not be
 * KILN_FAMILY_AUTO. `size` is the cpu family's vector width (4, 8 or 16), or the gpu family's group size (256, 64, 16
 * or 1). The cpu family ignores `sub_groups`, and is listed in its default tile configuration alone. */
KILN_API kiln_status kiln_builtin_list_create(kiln_builtin_list **list, kiln_family family, uint32_t size,
                                              kiln_sub_groups sub_groups);
KILN_API void kiln_builtin_list_destroy(kiln_builtin_list **list);

/* A NULL list is empty. An index past the end gives NULL. */
KILN_API size_t kiln_builtin_list_count(const kiln_builtin_list *list);
KILN_API const kiln_builtin_program *kiln_builtin_list_at(const kiln_builtin_list *list, size_t index);

typedef struct kiln_tune_params {
    size_t size;
    double seconds; /* No problem or candidate starts after this time. Compiling counts. The default is 120. */
    /* This is called with each problem's findings, on the caller's thread. They are valid until it returns. */
    void (*report)(void *user, const kiln_findings *findings);
    void *report_user;
    kiln_progress_fn progress;
    void *progress_user;
    bool relaxed; /* If set, Winograd is measured too, for the convolutions that it applies to. */
    bool reserved[7];
} kiln_tune_params;

#define KILN_TUNE_PARAMS_INIT                                                                              \
    {                                                                                                      \
        KILN_FIELD_(size, sizeof(kiln_tune_params)), KILN_FIELD_(seconds, 120), KILN_FIELD_(report, NULL), \
            KILN_FIELD_(report_user, NULL), KILN_FIELD_(progress, NULL), KILN_FIELD_(progress_user, NULL), \
            KILN_FIELD_(relaxed, false), KILN_FIELD_(reserved, {false})                                    \
    }
KILN_API size_t kiln_tune_params_init(kiln_tune_params *params, size_t size);

/* Runs the finder for each class of matrix product, then for the SVM, and then for some common convolution layers. The
 * choices that it has stored remain if it is cancelled or fails. `problems_left`, which may be NULL, gets the number of
 * problems that it did not reach. */
KILN_API kiln_status kiln_tune(kiln_queue *queue, size_t *problems_left, const kiln_tune_params *params);

#ifdef __cplusplus
}
#endif

#endif
