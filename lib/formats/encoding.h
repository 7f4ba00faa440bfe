/* Text in the encodings that spreadsheets save. */
#ifndef KN_FORMATS_ENCODING_H
#define KN_FORMATS_ENCODING_H

#include "base/memory.h"

/* Replaces UTF-16, Windows-1252 or UTF-8 by UTF-8 that has no NUL, and does not start with a byte-order mark. */
kiln_status kn_text_to_utf8(kn_bytes *text, const char *name);

#endif
