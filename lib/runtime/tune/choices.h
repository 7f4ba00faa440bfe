/* The stored choices of a context: a file for each ranking in the state folder, and the rankings in its bundles. */
#ifndef KN_RUNTIME_TUNE_CHOICES_H
#define KN_RUNTIME_TUNE_CHOICES_H

#include "runtime/program/bundle_file.h"
#include "runtime/tune/ranking.h"

typedef struct kn_choices kn_choices;

kiln_status kn_choices_create(kn_choices **choices);
void kn_choices_destroy(kn_choices **choices);

/* Checks a caller's key, and copies it into one of this version's size. */
kiln_status kn_find_key_take(const char *op, kiln_find_key *resolved, const kiln_find_key *key);

kiln_status kn_requirements_check(const char *op, unsigned requirements);

/* Describes the requirement that a candidate with these properties breaks, or returns NULL. */
const char *kn_requirement_broken(unsigned requirements, kiln_math math, bool deterministic);

/* Loads the ranking that is stored for the key. Its count is 0 if there is none. */
kiln_status kn_choices_load(kiln_context *context, kn_ranking *ranking, const kiln_find_key *key);

/* Stores the ranking. A file that cannot be written only causes a warning, and this context still has the ranking. */
kiln_status kn_choices_store(kiln_context *context, kn_ranking *ranking, const kiln_find_key *key);

/* Takes in the bundle's choices for the context's device. */
kiln_status kn_choices_adopt(kiln_context *context, const kiln_bundle *bundle);

#endif
