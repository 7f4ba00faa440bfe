/* kiln-gpu-build builds one program with a GPU driver's compiler that is a library, for `kiln compile --check-for`.
 * It is for Linux alone, and uses nothing of Kiln's, so that one command can build it for another processor. */
#ifndef TOOLS_GPU_BUILD_H
#define TOOLS_GPU_BUILD_H

#include <stdbool.h>
#include <stdio.h>

typedef struct build_request {
    const char *chip;
    const char *source; /* If this is NULL, the request is only to load the compiler. */
    size_t source_size;
    char **options; /* The list ends with NULL, and each is one word. */
    size_t option_count;
} build_request;

/* Each prints the compiler's messages, and what the compiler says of each kernel. */
bool build_with_rusticl(const build_request *request);
bool build_with_comgr(const build_request *request);

/* Prints a line, and gives false. */
static inline bool fail_with(const char *problem, const char *detail)
{
    fprintf(stderr, "%s%s\n", problem, detail);
    return false;
}

#endif
