#include "ops/histogram/check.h"

#include "ops/histogram/reference.h"

/* Compares the counts that the check has fetched, which should have grown by `added`. */
static void compare_counts(kn_op_check *check, const int64_t *added, const int64_t *old)
{
    for (size_t i = 0; kn_op_check_goes_on(check, i); i++)
        kn_op_check_value(check, i, (kn_expected){.integer = (uint64_t)added[i] + (old ? (uint64_t)old[i] : 0)});
}

void kn_histogram_compare(kn_op_check *check, kiln_status status, const kiln_tensor *counts,
                          const kiln_histogram_params *params)
{
    if (!kn_op_check_fetch(check, status, "counts", counts))
        return;
    size_t bins = (size_t)counts->shape[counts->rank - 1];
    int64_t outliers[KILN_HISTOGRAM_MAX_CHANNELS * KN_OUTLIER_KINDS] = {0};
    int64_t *added = kn_op_check_allocate(check, kn_element_count(counts), sizeof *added);
    double *edges = added ? kn_op_check_allocate(check, bins + 1, sizeof *edges) : NULL;
    if (edges) {
        kn_histogram_reference(added, outliers, edges, bins, &check->in[0].tensor, check->in[0].values, params);
        compare_counts(check, added, check->in[1].values);
        if (kn_op_check_fetch(check, status, "outliers", params->outliers))
            compare_counts(check, outliers, check->in[2].values);
        if (kn_op_check_fetch(check, status, "edges", params->edges))
            for (size_t i = 0; kn_op_check_goes_on(check, i); i++)
                kn_op_check_value(check, i, (kn_expected){.value = edges[i]});
    }
    free(added);
    free(edges);
}
