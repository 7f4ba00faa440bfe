/* The exported twins of the public headers' inline helpers and _INIT macros, for callers that cannot compile C. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* a helper's definition is its only declaration */
#define KILN_INLINE KILN_API
#include <kiln/kiln.h>

#include <string.h>

static size_t copy_defaults(void *to, size_t capacity, const void *defaults, size_t size)
{
    size_t copied = capacity < size ? capacity : size;
    if (to && copied >= sizeof copied) {
        memcpy(to, defaults, copied);
        memcpy(to, &copied, sizeof copied); /* the first field of every such struct is its size */
    }
    return size;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define TWIN(type, name, defaults)                                  \
    size_t type##_init(type *name, size_t size)                     \
    {                                                               \
        static const type initial = defaults;                       \
        return copy_defaults(name, size, &initial, sizeof initial); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

TWIN(kiln_buffer_params, params, KILN_BUFFER_PARAMS_INIT)
TWIN(kiln_compile_params, params, KILN_COMPILE_PARAMS_INIT)
TWIN(kiln_open_params, params, KILN_OPEN_PARAMS_INIT)
TWIN(kiln_counters, counters, KILN_COUNTERS_INIT)
TWIN(kiln_timing, timing, KILN_TIMING_INIT)
TWIN(kiln_conv_params, params, KILN_CONV_PARAMS_INIT)
TWIN(kiln_wait_params, params, KILN_WAIT_PARAMS_INIT)
TWIN(kiln_find_key, key, KILN_FIND_KEY_INIT)
TWIN(kiln_candidate, candidate, KILN_CANDIDATE_INIT)
TWIN(kiln_find_params, params, KILN_FIND_PARAMS_INIT)
TWIN(kiln_choice_params, params, KILN_CHOICE_PARAMS_INIT)
TWIN(kiln_histogram_params, params, KILN_HISTOGRAM_PARAMS_INIT)
TWIN(kiln_image_limits, limits, KILN_IMAGE_LIMITS_INIT)
TWIN(kiln_image_params, params, KILN_IMAGE_PARAMS_INIT)
TWIN(kiln_sampler_params, params, KILN_SAMPLER_PARAMS_INIT)
TWIN(kiln_program_params, params, KILN_PROGRAM_PARAMS_INIT)
TWIN(kiln_slice_params, params, KILN_SLICE_PARAMS_INIT)
TWIN(kiln_matmul_params, params, KILN_MATMUL_PARAMS_INIT)
TWIN(kiln_tune_params, params, KILN_TUNE_PARAMS_INIT)
TWIN(kiln_export_params, params, KILN_EXPORT_PARAMS_INIT)
TWIN(kiln_recorder_params, params, KILN_RECORDER_PARAMS_INIT)
TWIN(kiln_report, report, KILN_REPORT_INIT)
TWIN(kiln_reduce_params, params, KILN_REDUCE_PARAMS_INIT)
TWIN(kiln_selftest_params, params, KILN_SELFTEST_PARAMS_INIT)
TWIN(kiln_source_params, params, KILN_SOURCE_PARAMS_INIT)
TWIN(kiln_stats_params, params, KILN_STATS_PARAMS_INIT)
TWIN(kiln_svm_params, params, KILN_SVM_PARAMS_INIT)
TWIN(kiln_svm_grid, grid, KILN_SVM_GRID_INIT)
TWIN(kiln_svm_predictor_params, params, KILN_SVM_PREDICTOR_PARAMS_INIT)
TWIN(kiln_svm_column_params, params, KILN_SVM_COLUMN_PARAMS_INIT)
TWIN(kiln_svm_dataset_params, params, KILN_SVM_DATASET_PARAMS_INIT)
TWIN(kiln_svm_fold_params, params, KILN_SVM_FOLD_PARAMS_INIT)
TWIN(kiln_svm_arrays, arrays, KILN_SVM_ARRAYS_INIT)
TWIN(kiln_svm_scaling_params, params, KILN_SVM_SCALING_PARAMS_INIT)
TWIN(kiln_tile_params, params, KILN_TILE_PARAMS_INIT)
TWIN(kiln_tunable, tunable, KILN_TUNABLE_INIT)
TWIN(kiln_tunable_job, job, KILN_TUNABLE_JOB_INIT)
TWIN(kiln_verify_params, params, KILN_VERIFY_PARAMS_INIT)
