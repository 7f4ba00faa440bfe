/* Whole files, with failures as statuses that name the file and the cause. */
#ifndef KN_BASE_FILE_H
#define KN_BASE_FILE_H

#include "base/memory.h"
#include "os/os.h"

/* Fails with "cannot VERB PATH: CAUSE" for an errno value; succeeds for 0. */
kiln_status kn_file_status(int error, const char *verb, const char *path);

/* The caller frees contents->data. */
kiln_status kn_load_file(kn_bytes *contents, const char *path);

/* Finds one of Kiln's folders: the requested one, or else the one that the variable names, or else the user's default.
 * The result is NULL for "off", and for a user who has no home. The caller frees it. */
kiln_status kn_find_dir(char **dir, const char *requested, const char *variable, kn_user_dir fallback);

/* The file appears whole or not at all. */
kiln_status kn_save_file(const char *path, const kn_span *parts, size_t part_count);

/* Saves the text, unless building it failed, and frees it either way. */
kiln_status kn_save_text(const char *path, kn_bytes *text);

#endif
