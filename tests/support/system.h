/* What tests ask of the system beyond lib/os. Each fails the test if it cannot do its job. */
#ifndef KILN_TEST_SYSTEM_H
#define KILN_TEST_SYSTEM_H

#include "os/tool.h"

#include <kiln/context.h>

void change_dir(const char *path);

/* The caller frees it. */
char *current_dir(void);

/* Sets the time of the last change, in seconds since 1970. */
void backdate(const char *path, int64_t seconds);

bool is_private(const char *dir);
void let_everyone_write(const char *dir);

/* Closes the context, and waits for the helpers that go on filling its cache. */
void close_and_wait_for_helpers(kiln_context **context);

/* Returns zeroed memory that lasts as long as the process. Where the fake driver reaches a helper, the variable gets
 * the path of a file that holds it. */
void *share_with_children(const char *variable, size_t bytes);

/* Unlike Kiln, a host of plug-ins unloads them. */
void *library_variable(void *library, const char *name);
void unload_library(void *library);

#endif
