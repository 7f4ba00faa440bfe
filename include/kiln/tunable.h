/* Tuning an application's own kernel with the finder, over work-group sizes and the values of defines. */
#ifndef KILN_TUNABLE_H
#define KILN_TUNABLE_H

#include <kiln/finder.h>
#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_MAX_KNOBS 8

/* A define, and the values to try for it. The first is the default. */
typedef struct kiln_knob {
    const char *name;
    const int32_t *values;
    size_t count;
} kiln_knob;

/* The extents of a work-group, up to 65536. One that is left at 0 counts as 1. */
typedef struct kiln_group {
    size_t x, y, z;
} kiln_group;

/* A kernel and its variants: every group with every setting of the knobs, up to 1024 in all. Each setting costs a
 * compile, and on PoCL each group some more. */
typedef struct kiln_tunable {
    size_t size;
    const kiln_source *source;
    const char *kernel;
    const char *problem;               /* as in kiln_find_key */
    const kiln_program_params *params; /* for every variant; may be NULL */
    const kiln_group *groups;          /* at least one; the first is the default */
    size_t group_count;
    const kiln_knob *knobs;
    size_t knob_count;
    bool define_group; /* also compile each with GROUP_X, GROUP_Y and GROUP_Z defined */
    bool reserved[7];
} kiln_tunable;

#define KILN_TUNABLE_INIT                                                    \
    {                                                                        \
        sizeof(kiln_tunable), NULL, NULL, "", NULL, NULL, 0, NULL, 0, false, \
        {                                                                    \
            false                                                            \
        }                                                                    \
    }

typedef struct kiln_variant {
    kiln_kernel *kernel;
    size_t group[3];
    int32_t values[KILN_MAX_KNOBS]; /* of the knobs, in their order */
    size_t reserved[4];
} kiln_variant;

/* The range in the variant's groups, with its items rounded up to fill them. The kernel must guard its edges. */
static inline kiln_range kiln_variant_range(const kiln_variant *variant, kiln_range range)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t rest = range.items[axis] % variant->group[axis];
        range.items[axis] += rest ? variant->group[axis] - rest : 0;
        range.group[axis] = variant->group[axis];
    }
    return range;
}

/* What a search runs. The callbacks, and `output`, are as in kiln_candidate. */
typedef struct kiln_tunable_job {
    size_t size;
    void *user;
    kiln_status (*launch)(void *user, kiln_queue *queue, const kiln_variant *variant);
    kiln_buffer *output;
    kiln_status (*reset)(void *user, kiln_queue *queue);
    /* With NULL the default variant is the reference, and `output` is compared with what that left: f32 and f64 within
     * the tolerance, relative to the largest value, and any other type exactly. */
    kiln_status (*check)(void *user, kiln_queue *queue, double *error);
    kiln_type output_type;
    uint32_t reserved;
} kiln_tunable_job;

#define KILN_TUNABLE_JOB_INIT                                               \
    {                                                                       \
        sizeof(kiln_tunable_job), NULL, NULL, NULL, NULL, NULL, KILN_F32, 0 \
    }

/* kiln_find, with a candidate for each variant, named such as "16x4x1 UNROLL=2". One whose group is too large for the
 * device or the kernel does not apply. */
KILN_API kiln_status kiln_tunable_find(kiln_queue *queue, kiln_findings **findings, const kiln_tunable *tunable,
                                       const kiln_tunable_job *job, const kiln_find_params *params);

/* Gives the stored choice, or else the default, with no search. Its kernel lasts until the context closes. Of the
 * KILN_FIND_ flags only KILN_FIND_DETERMINISTIC makes a difference. */
KILN_API kiln_status kiln_tunable_get(kiln_context *context, kiln_variant *variant, const kiln_tunable *tunable,
                                      unsigned requirements);

#ifdef __cplusplus
}
#endif

#endif
