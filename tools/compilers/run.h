/* Running a compiler that is installed as a program, for kiln-embed and `kiln compile`. */
#ifndef TOOLS_COMPILERS_RUN_H
#define TOOLS_COMPILERS_RUN_H

#include "base/memory.h"
#include "base/scheduler.h"

/* Clang looks for its own header of OpenCL in the current folder first. So it is told to leave that out, and the source
 * starts with this, which searches only clang's folders. */
#define TOOL_INCLUDE_OPENCL_HEADER "#include <opencl-c-base.h>\n"

/* Runs the program of a list that ends with NULL, and replaces `output` with what it printed. A program that fails
 * gives KILN_ERR_BUILD_FAILED with that text, and one that cannot be started KILN_ERR_IO. `chunk` may be NULL. */
kiln_status tool_run(const char *const *arguments, kn_bytes *output, kn_chunk *chunk, double seconds);

/* Cuts the options into words in place, without their quotes, and appends a pointer to each. */
void tool_add_words(kn_bytes *words, char *options);

/* Removes a folder, and the files in it. */
void tool_remove_dir(char *path);

#endif
