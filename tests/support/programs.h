/* A small program of an application's own, for tests of the runtime. */
#ifndef KILN_TEST_PROGRAMS_H
#define KILN_TEST_PROGRAMS_H

#include "support/check.h"

kiln_source source_of(const char *text);

/* Its kernel `answer` writes ANSWER, which is 42 unless an option defines it. */
extern const char answer_text[];

/* Gets the program, runs `answer`, and waits for what it wrote. Safe on any thread. */
kiln_status ask(kiln_queue *on, int32_t *answer, const char *text, const char *options);

kiln_counters counters_of(kiln_context *of);

#endif
