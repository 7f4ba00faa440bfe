/* Where an included file is. The current folder is never searched, unless it is one of the folders that are given. */
#ifndef KN_RUNTIME_SOURCE_INCLUDE_SEARCH_H
#define KN_RUNTIME_SOURCE_INCLUDE_SEARCH_H

#include "runtime/preprocessor/lines.h"

typedef struct kn_include_search {
    const char *including_path;      /* NULL for text that is in no file. */
    const char *const *include_dirs; /* NULL, or ends with NULL. */
    /* Unless this is NULL, it gets each path whose change would change the answer, with a NUL after each. */
    kn_bytes *watched;
} kn_include_search;

typedef enum kn_include_location {
    KN_INCLUDE_NOT_FOUND,
    KN_INCLUDE_BESIDE,
    KN_INCLUDE_IN_DIR
} kn_include_location;

/* The caller frees the data of `path`, and checks that it is whole. */
kn_include_location kn_include_find(kn_bytes *path, const kn_include_search *search, const char *included);

/* Appends the path that `name` has when the file `neighbour` includes it. */
void kn_include_print_path(kn_bytes *out, const char *neighbour, const char *name);

/* If a file's name in quotes or brackets starts here, in the line's code, ends it with a NUL and gives it. */
char *kn_include_cut_name(kn_pp_line *line, const char *at);

/* Appends the line with the answer to each __has_include("name"), since a driver would look in other folders. */
kiln_status kn_answer_has_include(kn_bytes *text, kn_pp_line *line, const kn_include_search *search);

#endif
