/* Candidates for the finder whose speed and faults a test decides. They run no kernel, and so compile nothing. */
#ifndef KILN_TEST_PLANTED_H
#define KILN_TEST_PLANTED_H

#include "support/check.h"

/* So much slower than a transfer that no load on the machine changes the order. */
#define SLOW 0.04

typedef enum fault {
    NO_FAULT,
    WRITES_NOTHING,
    IS_WRONG,
    GOES_WRONG, /* after its first run */
    WOBBLES,    /* within the tolerance */
    DOES_NOT_APPLY,
    CANNOT_PREPARE,
    CANNOT_RUN,
    LOSES_DEVICE
} fault;

/* The job is to write 1 to a float. */
typedef struct planted {
    const char *name;
    double seconds; /* that a run sleeps */
    uint64_t workspace_bytes;
    uint64_t scratch_bytes;
    fault fault;
    kiln_math math;
    bool varies;
    bool uses_clblast;

    /* What happened to it. */
    int prepares, runs, releases;
    kiln_buffer *output;
} planted;

/* Of the job "planted". */
kiln_find_key planted_key(const char *problem, const kiln_source *const *source);

kiln_candidate planted_candidate(planted *plant, kiln_buffer *output);

/* The first is the default. It also checks that each was released as often as it was prepared. */
kiln_status find_planted(kiln_context *context, kiln_findings **findings, const kiln_find_key *key, planted *plants,
                         size_t count, const kiln_find_params *params);

#endif
