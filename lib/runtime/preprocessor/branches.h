/* The conditionals that are open at a place in OpenCL C, and what is known there of the macros that #ifndef has tested.
 * Nothing is known of any other condition, or of what the compiler and its options define. */
#ifndef KN_RUNTIME_PREPROCESSOR_BRANCHES_H
#define KN_RUNTIME_PREPROCESSOR_BRANCHES_H

#include "base/memory.h"

/* Start from {0}. A macro's name ends with its identifier. */
typedef struct kn_pp_branches {
    kn_bytes macros;
    kn_bytes open;
    size_t opened;
} kn_pp_branches;

typedef enum kn_pp_reachability {
    KN_PP_LIVE, /* The branch may be taken. */
    KN_PP_DEAD,
    KN_PP_GIVEN_UP /* The branch has come up several times, and is taken only if other guards hid all of those. */
} kn_pp_reachability;

/* `macro` is NULL unless the branch is taken just when that is undefined. */
kn_pp_reachability kn_pp_branch_open(kn_pp_branches *branches, const char *macro, bool guards_a_file);
void kn_pp_branch_close(kn_pp_branches *branches);

void kn_pp_note_define(kn_pp_branches *branches, const char *macro);
void kn_pp_note_undef(kn_pp_branches *branches, const char *macro);

/* Notes a define under a condition that is almost always true. */
void kn_pp_note_likely(kn_pp_branches *branches, const char *macro, size_t depth);

size_t kn_pp_branch_depth(const kn_pp_branches *branches);

/* Branches are numbered from 1 as they open. This gives the number of the innermost, or 0 outside them all. */
size_t kn_pp_branch_number(const kn_pp_branches *branches);
bool kn_pp_branch_is_open(const kn_pp_branches *branches, size_t number);

bool kn_pp_only_files_are_guarded(const kn_pp_branches *branches);

/* Fails if memory ran out at any time. */
kiln_status kn_pp_branches_status(const kn_pp_branches *branches);
void kn_pp_branches_release(kn_pp_branches *branches);

#endif
