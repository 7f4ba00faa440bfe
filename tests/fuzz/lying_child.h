/* Stands in for a driver's process, through the linker's --wrap. It answers as a plain device would, apart from the
 * lies that the fuzzer's input tells it to seal. It runs on the thread that rings its bell, and its kernels do nothing.
 */
#ifndef KILN_TEST_LYING_CHILD_H
#define KILN_TEST_LYING_CHILD_H

#include "fuzz.h"

/* The child makes many small decisions, such as an error code, a size or the bytes of a read. A lie passes over some of
 * them, and takes the next. */
typedef struct lie {
    uint8_t passed[2];
    uint8_t way; /* The odd ones take the value as it is, and the even ones pick an extreme with it. */
    uint8_t value[8];
} lie;

/* The lies must last until the child has been destroyed. */
void lying_child_begin(const lie *lies, size_t count);

/* Tells whether the child has told any. */
bool child_has_lied(void);

#endif
