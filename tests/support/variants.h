/* Runs a group of tests once for each variant of the kernels, which is a family with a vector width or a group size.
 *
 * KILN_TEST_VARIANTS=others runs the other vector widths and group sizes, in place of the device's own two.
 * KILN_TEST_VARIANTS=few runs only vectors of 8 and groups of 1.
 * KILN_TEST_VARIANTS=sub-groups runs only the gpu family, with the device's sub-groups and then with those of Khronos.
 *   It needs a driver that has both. The other runs have the device's own kind, unless KILN_SUB_GROUPS=off.
 * KILN_KERNELS=gpu leaves out the cpu family, which a driver that caps loops refuses.
 * KILN_DEVICE=host runs only the one variant that the host device has, which KILN_HOST_LEVEL decides.
 * KILN_TEST_SMALL=1 leaves out the large cases, for a simulator; KILN_TEST_SMALL=gpu, only in that family. */
#ifndef KILN_TEST_VARIANTS_H
#define KILN_TEST_VARIANTS_H

#include "support/check.h"

/* These belong to the variant under test. */
extern kiln_context *context;
extern kiln_queue *queue;

int run_for_each_variant(const struct CMUnitTest *tests, size_t count, bool each_width);
#define RUN_FOR_EACH_VARIANT(tests) run_for_each_variant(tests, KN_COUNT_OF(tests), true)

/* Programs whose vectors are the same whatever VEC is use this, where one width stands for all. */
#define RUN_FOR_EACH_GROUP_SIZE(tests) run_for_each_variant(tests, KN_COUNT_OF(tests), false)

/* Tests to which the variant makes no difference use these as cmocka's setup and teardown. */
int open_test_context(void **state);
int close_test_context(void **state);

/* The setup of a test that needs the context's OpenCL objects. */
int open_test_context_in_process(void **state);

/* Saves time on programs that are slow to compile and to simulate. Half of the variants that are not the device's own
 * then have no double precision, and Oclgrind runs groups of 16. */
void make_variants_frugal(void);

/* These give the number of the variant under test, from 0, and whether it is one of the device's own two. */
size_t variant_number(void);
bool is_own_variant(void);

bool small_cases_only(void);

/* Reports the test as skipped if only small cases run. */
void skip_if_small(void);

/* Reports the test as skipped on the host device. */
void skip_without_compiler(void);

/* Makes the ops cut their work into launches of this many elements, or multiply-adds; 0 restores the default. */
void set_slice_elements(uint32_t elements);

#endif
