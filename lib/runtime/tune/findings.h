/* What a search has found: its trials, their ranking, and the report. */
#ifndef KN_RUNTIME_TUNE_FINDINGS_H
#define KN_RUNTIME_TUNE_FINDINGS_H

#include "base/hash.h"

#include <kiln/finder.h>

enum {
    KN_MAX_SAMPLES = 15,
    KN_REASON_BYTES = 512
};

/* One candidate's state in a search. */
typedef struct kn_trial {
    kiln_finding finding; /* The finding's strings point into this struct. */
    char name[KILN_CANDIDATE_NAME_BYTES];
    char reason[KN_REASON_BYTES];
    kiln_candidate candidate;
    const kiln_find_params *params;

    kiln_queue *queue; /* This is NULL unless the trial is running. */
    uint64_t asked_bytes;
    kn_hash first_output;
    unsigned runs_per_sample;
    unsigned samples;
    double seconds[KN_MAX_SAMPLES]; /* The time of one run, in each sample. */
} kn_trial;

/* trial.c. A fault of the candidate goes into its finding, and ends the trial. These functions fail only for what ends
 * the whole search, such as the loss of the device. */

/* Prepares the candidate if it is allowed and `in_time`, and checks its first run. */
kiln_status kn_trial_start(kn_trial *trial, kiln_context *context, bool in_time);

/* Both do nothing unless the trial is running. kn_trial_finish checks one more run, and ends the trial. */
kiln_status kn_trial_sample(kn_trial *trial);
kiln_status kn_trial_finish(kn_trial *trial);

/* Releases what the trial holds, if it still does. */
void kn_trial_release(kn_trial *trial);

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

/* findings.c: sorts the report and chooses a candidate. Every trial must have ended. */
void kn_findings_rank(kiln_findings *findings);

/* Stores the ranking, together with the earlier times of the candidates that this search skipped. */
kiln_status kn_findings_store(const kiln_findings *findings, kiln_context *context, const kiln_find_key *key);

#endif
