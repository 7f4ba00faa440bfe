/* Tuning an application's own kernel with the finder, over work-group sizes and the values of defines. */
#ifndef KILN_TUNABLE_H
#define KILN_TUNABLE_H

#include <kiln/finder.h>
#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_MAX_KNOBS 8

/* A knob is a tuning parameter: a define, and the values to try for it. The first value is the default. */
typedef struct kiln_knob {
    const char *name;
    const int32_t *values;
    size_t count;
} kiln_knob;

/* A local size, with up to 65536 work-items on each axis. An extent that is left at 0 counts as 1. */
typedef struct kiln_group {
    size_t x, y, z;
} kiln_group;

/* A tunable is a kernel with its search space. A variant is one group with one setting of the knobs, and there may be
 * up to 1024 variants. Each setting costs a compile, and on PoCL each group costs some more. */
typedef struct kiln_tunable {
    size_t size;
    const kiln_source *source;
    const char *kernel;
    const char *problem;               /* This has the same meaning as in kiln_find_key. */
    const kiln_program_params *params; /* These apply to every variant, and may be NULL. */
    const kiln_group *groups;          /* There must be at least one group. The first is the default. */
    size_t group_count;
    const kiln_knob *knobs;
    size_t knob_count;
    bool define_group; /* Also compiles each variant with GROUP_X, GROUP_Y and GROUP_Z defined. */
    bool reserved[7];
} kiln_tunable;

#define KILN_TUNABLE_INIT                                                                              \
    {                                                                                                  \
        KILN_FIELD_(size, sizeof(kiln_tunable)), KILN_FIELD_(source, NULL), KILN_FIELD_(kernel, NULL), \
            KILN_FIELD_(problem, ""), KILN_FIELD_(params, NULL), KILN_FIELD_(groups, NULL),            \
            KILN_FIELD_(group_count, 0), KILN_FIELD_(knobs, NULL), KILN_FIELD_(knob_count, 0),         \
            KILN_FIELD_(define_group, false), KILN_FIELD_(reserved, {false})                           \
    }
KILN_API size_t kiln_tunable_init(kiln_tunable *tunable, size_t size);

typedef struct kiln_variant {
    kiln_kernel *kernel;
    size_t group[3];
    int32_t values[KILN_MAX_KNOBS]; /* The values of the knobs, in their order. */
    size_t reserved[4];
} kiln_variant;

/* Gives the range the variant's local size, and rounds its global size up. The kernel must check its bounds. */
KILN_INLINE kiln_range kiln_variant_range(const kiln_variant *variant, kiln_range range)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t rest = range.items[axis] % variant->group[axis];
        range.items[axis] += rest ? variant->group[axis] - rest : 0;
        range.group[axis] = variant->group[axis];
    }
    return range;
}

/* A job is what a search runs for each variant. The callbacks and `output` work as in kiln_candidate. */
typedef struct kiln_tunable_job {
    size_t size;
    void *user;
    kiln_status (*launch)(void *user, kiln_queue *queue, const kiln_variant *variant);
    kiln_buffer *output;
    kiln_status (*reset)(void *user, kiln_queue *queue);
    /* With NULL, Kiln compares `output` with that of the default variant. f32 and f64 must agree within the tolerance,
     * relative to the largest value, and any other type exactly. */
    kiln_status (*check)(void *user, kiln_queue *queue, double *error);
    kiln_type output_type;
    uint32_t reserved;
} kiln_tunable_job;

#define KILN_TUNABLE_JOB_INIT                                                                            \
    {                                                                                                    \
        KILN_FIELD_(size, sizeof(kiln_tunable_job)), KILN_FIELD_(user, NULL), KILN_FIELD_(launch, NULL), \
            KILN_FIELD_(output, NULL), KILN_FIELD_(reset, NULL), KILN_FIELD_(check, NULL),               \
            KILN_FIELD_(output_type, KILN_F32), KILN_FIELD_(reserved, 0)                                 \
    }
KILN_API size_t kiln_tunable_job_init(kiln_tunable_job *job, size_t size);

/* Runs kiln_find with a candidate for each variant, which has a name such as "16x4x1 UNROLL=2". A variant whose group
 * is too large for the device or the kernel does not apply. */
KILN_API kiln_status kiln_tunable_find(kiln_queue *queue, kiln_findings **findings, const kiln_tunable *tunable,
                                       const kiln_tunable_job *job, const kiln_find_params *params);

/* Gets the stored choice, or else the default variant, without searching. Its kernel lasts until the context closes. Of
 * the KILN_FIND_ flags, only KILN_FIND_DETERMINISTIC makes a difference. */
KILN_API kiln_status kiln_tunable_get(kiln_context *context, kiln_variant *variant, const kiln_tunable *tunable,
                                      unsigned requirements);

#ifdef __cplusplus
}
#endif

#endif
