/* The fake driver, as the only driver of the test's contexts, isolated or not. */
#ifndef KILN_TEST_FAKE_H
#define KILN_TEST_FAKE_H

#include "fake_driver/fake_driver.h"

#include <kiln/buffer.h>

/* NULL without PoCL. */
extern fake_state *fake;

/* As cmocka's setup of a group. It must come before any device is opened. */
int load_fake_driver(void **state);
void skip_without_pocl(void);

/* From now on every launch spoils this buffer, or with NULL none. */
void scribble_on(kiln_buffer *buffer);

#endif
