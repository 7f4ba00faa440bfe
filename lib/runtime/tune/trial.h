/* One candidate's way through a search: it is admitted, timed in turns, and concluded. */
#ifndef KN_RUNTIME_TUNE_TRIAL_H
#define KN_RUNTIME_TUNE_TRIAL_H

#include "base/hash.h"

#include <kiln/finder.h>

enum {
    KN_MAX_TURNS = 15,
    KN_REASON_BYTES = 512
};

typedef struct kn_trial {
    kiln_finding finding; /* first, and its strings point here */
    char name[KILN_CANDIDATE_NAME_BYTES];
    char reason[KN_REASON_BYTES];
    kiln_candidate candidate;
    const kiln_find_params *params;

    kiln_queue *queue; /* NULL unless it is under way */
    uint64_t asked_bytes;
    kn_hash first_output;
    unsigned runs_a_turn;
    unsigned turns;
    double seconds[KN_MAX_TURNS]; /* for one run, in each turn */
} kn_trial;

/* What is wrong with the candidate goes into its finding, and ends the trial. These fail only for what ends the whole
 * search, such as the loss of the device. */

/* Prepares the candidate if it is allowed and `in_time`, and checks its first run. */
kiln_status kn_trial_admit(kn_trial *trial, kiln_context *context, bool in_time);

/* Both do nothing unless the trial is under way. The second checks one more run, and ends it. */
kiln_status kn_trial_take_turn(kn_trial *trial);
kiln_status kn_trial_conclude(kn_trial *trial);

/* Releases what the trial holds, if it still does. */
void kn_trial_end(kn_trial *trial);

#endif
