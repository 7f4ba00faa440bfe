/* Blocking what would make a compiler open a file. No key could cover that, and drivers search the current folder. */
#ifndef KN_RUNTIME_PREPROCESSOR_FILE_ACCESS_H
#define KN_RUNTIME_PREPROCESSOR_FILE_ACCESS_H

#include "runtime/preprocessor/lines.h"

/* The one include that a driver may follow is a line of these two texts, with a header's name between them. */
#define KN_PP_DRIVER_INCLUDE_START "#include <"
#define KN_PP_DRIVER_INCLUDE_END "> // The driver supplies this."

enum {
    KN_PP_DRIVER_HEADER_BYTES = 256 /* Such a name fits in this, with its NUL. */
};

bool kn_pp_is_driver_header_name(const char *name, size_t length);

/* `line` has no line end. If it is such an include, this also sets `name`. */
bool kn_pp_is_driver_include(kn_word *name, kn_word line);

/* Returns the name of the line's directive if that reads a file, such as "include" or "embed", and otherwise NULL. */
const char *kn_pp_file_directive(const kn_pp_line *line);

/* If any other line of the text would open a file, fills `blocked` with a copy where each such line is an error when
 * it is reached. Otherwise `blocked` stays empty, and this takes a few times as long as hashing the text. The caller
 * frees its data in any case. */
kiln_status kn_pp_block_files(kn_bytes *blocked, const char *text, size_t length);

/* Tells whether the text has __has_include or __has_embed anywhere. */
bool kn_pp_mentions_file_query(const char *text, size_t length);

/* Searches text that need not end with a NUL, for a word of 3 to 32 bytes. The longer the word, the faster. */
bool kn_text_has(const char *text, size_t length, const char *word);

#endif
