#include "runtime/preprocessor/branches.h"

#include "base/arith.h"
#include "base/hash.h"
#include "runtime/preprocessor/lines.h"

enum {
    MAX_MACROS = 4096, /* The count is limited because each #endif looks at them all. */
    MAX_LIVE_TIMES = 3
};

#define NOWHERE SIZE_MAX

typedef struct known_macro {
    kn_hash name;
    /* The macro is defined while this many conditionals stay open: for certain, and provided that no include guard was
     * defined beforehand. */
    size_t sure_within;
    size_t likely_within;
    size_t live_times;
} known_macro;

typedef struct branch {
    size_t macro; /* The index of the macro that the branch tests, or NOWHERE. */
    bool guards_a_file;
    size_t number;
} branch;

static known_macro *macros_of(const kn_pp_branches *branches, size_t *count)
{
    *count = branches->macros.size / sizeof(known_macro);
    return (void *)branches->macros.data;
}

static known_macro *find(kn_pp_branches *branches, const char *text, bool add)
{
    kn_hash name = kn_checksum(text, kn_identifier_length(text));
    size_t count = 0;
    known_macro *macros = macros_of(branches, &count);
    for (size_t i = 0; i < count; i++)
        if (kn_hash_equal(&macros[i].name, &name))
            return &macros[i];
    if (!add || count == MAX_MACROS)
        return NULL;
    kn_bytes_append(&branches->macros, &(known_macro){name, NOWHERE, NOWHERE, 0}, sizeof(known_macro));
    macros = macros_of(branches, &count);
    return branches->macros.failed ? NULL : &macros[count - 1];
}

size_t kn_pp_branch_depth(const kn_pp_branches *branches)
{
    return branches->open.size / sizeof(branch);
}

size_t kn_pp_branch_number(const kn_pp_branches *branches)
{
    size_t depth = kn_pp_branch_depth(branches);
    return depth ? ((const branch *)(void *)branches->open.data)[depth - 1].number : 0;
}

static int compare_numbers(const void *number, const void *open)
{
    size_t wanted = *(const size_t *)number;
    return (wanted > ((const branch *)open)->number) - (wanted < ((const branch *)open)->number);
}

bool kn_pp_branch_is_open(const kn_pp_branches *branches, size_t number)
{
    size_t depth = kn_pp_branch_depth(branches);
    return number == 0 || (depth > 0 && bsearch(&number, branches->open.data, depth, sizeof(branch), compare_numbers));
}

static void define_within(known_macro *macro, size_t depth)
{
    macro->sure_within = KN_MIN(macro->sure_within, depth);
    macro->likely_within = KN_MIN(macro->likely_within, depth);
}

kn_pp_reachability kn_pp_branch_open(kn_pp_branches *branches, const char *macro, bool guards_a_file)
{
    known_macro *tested = macro ? find(branches, macro, true) : NULL;
    size_t count = 0;
    const branch opened = {tested ? (size_t)(tested - macros_of(branches, &count)) : NOWHERE, guards_a_file,
                           ++branches->opened};
    kn_bytes_append(&branches->open, &opened, sizeof opened);
    if (tested && tested->sure_within != NOWHERE)
        return KN_PP_DEAD;
    if (!tested || tested->likely_within == NOWHERE || ++tested->live_times < MAX_LIVE_TIMES)
        return KN_PP_LIVE;
    define_within(tested, kn_pp_branch_depth(branches));
    return KN_PP_GIVEN_UP;
}

/* A branch that defines the macro that it tested is a guard: taken or not, that macro is defined after it. */
void kn_pp_branch_close(kn_pp_branches *branches)
{
    size_t depth = kn_pp_branch_depth(branches);
    if (depth == 0)
        return;
    size_t count = 0;
    known_macro *macros = macros_of(branches, &count);
    size_t tested = ((const branch *)(void *)branches->open.data)[depth - 1].macro;
    branches->open.size -= sizeof(branch);
    bool is_guard = tested != NOWHERE && macros[tested].likely_within != NOWHERE;
    if (is_guard && macros[tested].sure_within != NOWHERE)
        define_within(&macros[tested], depth - 1);
    for (size_t i = 0; i < count; i++) {
        if (macros[i].sure_within == depth)
            macros[i].sure_within = NOWHERE;
        if (macros[i].likely_within == depth)
            macros[i].likely_within = is_guard ? depth - 1 : NOWHERE;
    }
}

void kn_pp_note_define(kn_pp_branches *branches, const char *macro)
{
    known_macro *known = find(branches, macro, false);
    if (known)
        define_within(known, kn_pp_branch_depth(branches));
}

void kn_pp_note_likely(kn_pp_branches *branches, const char *macro, size_t depth)
{
    known_macro *known = find(branches, macro, false);
    if (known)
        known->likely_within = KN_MIN(known->likely_within, depth);
}

void kn_pp_note_undef(kn_pp_branches *branches, const char *macro)
{
    known_macro *known = find(branches, macro, false);
    if (known)
        known->sure_within = known->likely_within = NOWHERE;
}

bool kn_pp_only_files_are_guarded(const kn_pp_branches *branches)
{
    for (size_t i = 0; i < kn_pp_branch_depth(branches); i++)
        if (!((const branch *)(void *)branches->open.data)[i].guards_a_file)
            return false;
    return true;
}

kiln_status kn_pp_branches_status(const kn_pp_branches *branches)
{
    return kn_bytes_status(branches->macros.failed ? &branches->macros : &branches->open);
}

void kn_pp_branches_release(kn_pp_branches *branches)
{
    free(branches->macros.data);
    free(branches->open.data);
}
