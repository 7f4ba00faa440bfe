#include "svm/solver/recording.h"

#include "svm/solver/solution.h"

#include <math.h>

kiln_status kn_recording_before_round(kn_wave *wave, const kn_training_set *set)
{
    KILN_TRY(kn_wave_read_solution(wave));
    for (uint32_t p = 0; p < wave->count; p++)
        wave->problems[p]->objective = kn_objective_of(set, wave->problems[p], &(double){0});
    return KILN_OK;
}

kiln_status kn_recording_after_round(kn_recording *recording, kn_problem *const *problems, size_t count)
{
    double objective = 0;
    double gap = 0;
    for (size_t i = 0; i < count; i++) {
        objective += problems[i]->objective;
        gap = fmax(gap, problems[i]->gap);
    }
    const kiln_scalar scalars[] = {{"objective", objective}, {"gap", gap}};
    kiln_report report = KILN_REPORT_INIT;
    report.score = &objective;
    report.scalars = scalars;
    report.scalar_count = KN_COUNT_OF(scalars);
    return kiln_recorder_report(recording->recorder, recording->round++, &report);
}
