#include "ops/stats/check.h"

#include "ops/stats/reference.h"

void kn_stats_compare(kn_op_check *check, unsigned flags)
{
    static const unsigned omitting[KILN_SUMMARY_LENGTH] = {[KILN_STAT_MEAN] = KILN_STATS_NO_MEAN,
                                                           [KILN_STAT_STDEV] = KILN_STATS_NO_STDEV,
                                                           [KILN_STAT_MEAN_MAGNITUDE] = KILN_STATS_NO_MEAN_MAGNITUDE};
    const kn_host_tensor *in = &check->in[0];
    double summary[KILN_SUMMARY_LENGTH];
    kn_stats_reference(summary, &in->tensor, in->values);
    /* The reference takes a 64-bit integer as the nearest double. */
    bool is_rounded = in->tensor.type == KILN_I64 || in->tensor.type == KILN_U64;
    double rounding = is_rounded ? 2 * kn_roundoff(KILN_F64) * kn_host_tensor_peak(in) : 0;
    for (size_t i = 0; i < KILN_SUMMARY_LENGTH && check->outcome == KILN_OK; i++) {
        kn_expected expected = kn_stats_expected(summary, (kiln_stat)i, in->tensor.type);
        expected.bound += omitting[i] ? rounding : 0;
        kn_op_check_value(check, i, flags & omitting[i] ? (kn_expected){.value = (double)NAN} : expected);
    }
}
