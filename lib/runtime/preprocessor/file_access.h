/* Blocking what would make a compiler open a file. No key could cover that, and drivers search the current folder. */
#ifndef KN_RUNTIME_PREPROCESSOR_FILE_ACCESS_H
#define KN_RUNTIME_PREPROCESSOR_FILE_ACCESS_H

#include "runtime/preprocessor/lines.h"

/* Returns the name of the line's directive if that reads a file, such as "include" or "embed", and otherwise NULL. */
const char *kn_pp_file_directive(const kn_pp_line *line);

/* If any line of the text would open a file, fills `blocked` with a copy where each such line is an error when it is
 * reached. Otherwise `blocked` stays empty, and this takes a few times as long as hashing the text. The caller frees
 * its data in any case. */
kiln_status kn_pp_block_files(kn_bytes *blocked, const char *text, size_t length);

/* Tells whether the text has __has_include or __has_embed anywhere. */
bool kn_pp_mentions_file_query(const char *text, size_t length);

/* Searches text that need not end with a NUL, for a word of 3 to 32 bytes. The longer the word, the faster. */
bool kn_text_has(const char *text, size_t length, const char *word);

#endif
