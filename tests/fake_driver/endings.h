/* Ways in which the fake driver ends or hangs its process. Unlike the crashes of FAKE_FAULTS, these leave the signal
 * handlers as they are.
 *
 * FAKE_ENDING has two words. The first is crash, abort, exit or hang. The second says where:
 *   listing, opening, building, launching    as devices are listed, and so on
 *   releasing, closing                       as memory is released, or the context */
#ifndef KILN_FAKE_ENDINGS_H
#define KILN_FAKE_ENDINGS_H

#include "imitation.h"

#define FAKE_LAST_WORDS "the fake driver has lost its context"
#define FAKE_EXIT_STATUS 7

void add_endings(cl_icd_dispatch *table);

#endif
