/* What a search has found: its trials, their ranking, and the report. */
#ifndef KN_RUNTIME_TUNE_FINDINGS_H
#define KN_RUNTIME_TUNE_FINDINGS_H

#include "runtime/tune/trial.h"

/* A candidate that is this many times slower than the best is pruned: it is not timed again. */
#define KN_PRUNE_RATIO 2.5

struct kiln_findings {
    char *name;
    char *problem;
    kn_trial *trials;        /* The trials in the caller's order. */
    const kn_trial **sorted; /* The trials in the order of the report. */
    size_t count;
    kn_trial *default_trial;
    const kn_trial *chosen;
};

/* Sorts the report and chooses a candidate. Every trial must have ended. */
void kn_findings_rank(kiln_findings *findings);

/* Stores the ranking, together with the earlier times of the candidates that this search skipped. */
kiln_status kn_findings_store(const kiln_findings *findings, kiln_context *context, const kiln_find_key *key);

#endif
