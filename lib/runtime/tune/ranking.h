/* A ranking lists the candidates that passed a search, best first. docs/formats.md has the layout of its file. */
#ifndef KN_RUNTIME_TUNE_RANKING_H
#define KN_RUNTIME_TUNE_RANKING_H

#include "base/fields.h"
#include "base/hash.h"

#include <kiln/finder.h>

enum {
    KN_MAX_RANKED = 32,
    KN_MAX_KEY_TEXT = 1024, /* The limit on the key's name, and on its problem. */
    KN_MAX_RANKING_BYTES = 8192
};

typedef struct kn_ranked {
    char name[KILN_CANDIDATE_NAME_BYTES];
    uint64_t nanoseconds;
    uint64_t workspace_bytes;
    kiln_math math;
    bool deterministic;
    bool uses_clblast;
} kn_ranked;

typedef struct kn_ranking {
    kn_hash key;
    kn_hash device; /* The device's identity. */
    const char *name;
    const char *problem;
    size_t count;
    kn_ranked ranked[KN_MAX_RANKED];
} kn_ranking;

/* Fills `bytes`, which starts empty. The caller frees bytes->data in any case. */
kiln_status kn_ranking_encode(kn_bytes *bytes, const kn_ranking *ranking);

/* The name and the problem point into the bytes. */
kiln_status kn_ranking_decode(kn_ranking *ranking, const kn_hash *key, kn_span bytes);

#endif
