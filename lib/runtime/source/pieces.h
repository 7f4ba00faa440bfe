/* A source in several pieces, which mean what they would as one string. */
#ifndef KN_RUNTIME_SOURCE_PIECES_H
#define KN_RUNTIME_SOURCE_PIECES_H

#include "base/memory.h"

/* Appends the pieces to `text`, and the offset at which each starts to `starts`, an array of size_t. The arguments are
 * those of kiln_source_create_from_pieces. */
kiln_status kn_pieces_join(kn_bytes *text, kn_bytes *starts, const char *const *pieces, const size_t *lengths,
                           size_t count);

#endif
