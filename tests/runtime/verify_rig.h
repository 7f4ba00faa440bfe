/* What the files of verification's test share. */
#ifndef KILN_TEST_VERIFY_RIG_H
#define KILN_TEST_VERIFY_RIG_H

#include "support/check.h"

enum {
    ITEMS = 1024
};

/* A context that checks every launch, with the buffers that most of the test's kernels take. */
typedef struct rig {
    kiln_context *context;
    kiln_queue *queue;
    kiln_buffer *out;
    kiln_buffer *in; /* It has seeded floats from -1 to 1. */
    kiln_buffer *state;
    kiln_arg args[4];
    unsigned logged[KILN_LOG_DEBUG + 1]; /* The messages about verification, by level. */
} rig;

/* `params` may be NULL. Close the rig's context. */
void open_rig(rig *made, const kiln_open_params *params);
kiln_kernel *kernel_of(const rig *on, const kiln_source *source, const char *name);

test_list sound_tests(void);
test_list op_tests(void);

#endif
