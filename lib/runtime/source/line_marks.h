/* The lines `#line N "name"` of a program's text. A program's key leaves out their names, so a stored log does too. */
#ifndef KN_RUNTIME_SOURCE_LINE_MARKS_H
#define KN_RUNTIME_SOURCE_LINE_MARKS_H

#include "base/scanner.h"

/* Finds the first mark from `from` on, in a text that ends at `end`. `name` runs from its quote to its line's end. */
bool kn_line_mark_find(kn_word *name, const char *text, const char *from, const char *end);

/* These append the log with a number in place of each file's name, and with the names back in place of the numbers. The
 * marks are counted from the text's end, since the helper puts one more at its start. */
kiln_status kn_log_hide_names(kn_bytes *out, const char *log, const kn_bytes *text);
kiln_status kn_log_show_names(kn_bytes *out, const char *log, const kn_bytes *text);

#endif
