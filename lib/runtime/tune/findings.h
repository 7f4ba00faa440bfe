/* What a search has found: its trials, their ranking, and the report. */
#ifndef KN_RUNTIME_TUNE_FINDINGS_H
#define KN_RUNTIME_TUNE_FINDINGS_H

#include "runtime/tune/trial.h"

/* A candidate this many times slower than the best takes no more turns. */
#define KN_HOPELESS_RATIO 2.5

struct kiln_findings {
    char *name;
    char *problem;
    kn_trial *trials;          /* in the caller's order */
    const kn_trial **in_order; /* of the report */
    size_t count;
    kn_trial *by_default;
    const kn_trial *chosen;
};

/* Once every trial has ended: sorts the report, and chooses. */
void kn_findings_rank(kiln_findings *findings);

/* Stores the ranking, with the earlier places of the candidates that this search passed over. */
kiln_status kn_findings_store(const kiln_findings *findings, kiln_context *context, const kiln_find_key *key);

#endif
