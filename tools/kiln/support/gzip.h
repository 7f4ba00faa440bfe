/* Unpacking gzip files. */
#ifndef KILN_CLI_GZIP_H
#define KILN_CLI_GZIP_H

#include "base/memory.h"

/* A few megabytes can unpack to more than any memory. A file that is not packed has no limit. */
#define CLI_GZIP_MOST_GIB 4

bool cli_is_gzip(const kn_bytes *file);

/* Appends the contents of every member. `name` is for messages. */
kiln_status cli_gunzip(kn_bytes *contents, const kn_bytes *file, const char *name);

#endif
