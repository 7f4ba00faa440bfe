/* The bundles that a context is given. */
#ifndef KN_RUNTIME_PROGRAM_BUNDLES_H
#define KN_RUNTIME_PROGRAM_BUNDLES_H

#include "base/log.h"
#include "runtime/program/build_key.h"
#include "runtime/program/bundle_file.h"

/* Those that the params or the environment name, as one; NULL if there are none. Any failure is only a warning. */
void kn_bundles_read(kiln_bundle **bundle, const kiln_open_params *params, const kn_logger *logger);

/* Gives what kn_bundles_read gave to a context that is being opened, and so has no items yet. */
kiln_status kn_bundles_hand_over(kiln_context *context, kiln_bundle **bundle);

/* A copy, which the caller frees, of the context's item of this kind for the build_key; or NULL. */
kn_item *kn_bundles_find(kiln_context *context, const char *kind, const kn_build_key *build_key);

/* For a program that no bundle has: warns if the context has another form of it, which is likely stale. */
void kn_bundles_explain_miss(kiln_context *context, const kn_build_key *build_key);

#endif
