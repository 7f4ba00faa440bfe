/* Reading a text file as lines of words, with the position of each for messages. */
#ifndef KN_BASE_SCANNER_H
#define KN_BASE_SCANNER_H

#include "base/memory.h"

enum {
    KN_MAX_LINE_BYTES = 256 << 20 /* room for the rho of a model with the most classes */
};

typedef struct kn_word {
    const char *start;
    const char *end;
} kn_word;

typedef struct kn_scanner {
    const char *name;
    const char *end;
    const char *next_line;
    const char *line; /* The start of the current line. */
    const char *line_end;
    const char *at;
    uint64_t line_number;
} kn_scanner;

/* Takes UTF-8, or UTF-16 with a byte-order mark, which it narrows in place; it writes to no other text. Lines end with
 * LF, CRLF or CR. A line that is too long is refused here, before any is read. */
kiln_status kn_scanner_init(kn_scanner *scanner, kn_bytes *text, const char *name);
bool kn_has_utf16_mark(const kn_bytes *text);

/* Moves to the next line, blank or not; false at the end of the text. */
bool kn_scanner_next_raw_line(kn_scanner *scanner);

/* Moves to the next line that has a word; false at the end of the text. */
bool kn_scanner_next_line(kn_scanner *scanner);

/* Takes the line's next word; false at the line's end, or at a # comment. */
bool kn_scanner_next_word(kn_scanner *scanner, kn_word *word);

bool kn_word_is(kn_word word, const char *text);

/* Gives the word's index among the names, or `count` if it is none of them. */
size_t kn_word_index(kn_word word, const char *const *names, size_t count);

/* Gives the first such character in the word, or NULL. */
const char *kn_word_find(kn_word word, char c);

/* Sets the message to "file:line:column: ", the word in quotes unless it is empty, and the rest. */
void kn_scanner_set_error(const kn_scanner *scanner, kn_word word, const char *format, ...) KN_PRINTF(3, 4);

#define KN_SCAN_FAIL(...) (kn_scanner_set_error(__VA_ARGS__), KILN_ERR_BAD_FORMAT)

/* Gives an empty word at the scanner's position, for a message about something that is missing. */
kn_word kn_scanner_here(const kn_scanner *scanner);

/* Reads a finite number. `role`, such as "a label", goes into the message. */
kiln_status kn_scan_number(const kn_scanner *scanner, double *value, kn_word word, const char *role);
kiln_status kn_scan_integer(const kn_scanner *scanner, int64_t *value, kn_word word, const char *role, int64_t least,
                            int64_t most);

#endif
