/* What every test uses: cmocka, assertions on statuses, seeded numbers and scratch files. */
#ifndef KILN_TEST_CHECK_H
#define KILN_TEST_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/arith.h"
#include "base/memory.h"
#include "support/system.h"

#include <kiln/kiln.h>

#include <math.h>
#include <stdio.h>

/* Unlike cmocka's own, these tell the compiler and the analyser that a failure does not return. */
_Noreturn void test_fail_at(const char *file, int line, const char *format, ...) KN_PRINTF(3, 4);

/* What the next failure of `require` is to mention. Clear it when the case has passed. */
void describe_case(const char *format, ...) KN_PRINTF(1, 2);

#define require(condition, ...) ((condition) ? (void)0 : test_fail_at(__FILE__, __LINE__, __VA_ARGS__))
#define assert_ok(call) require((call) == KILN_OK, "%s: %s", #call, kiln_last_error())

/* The call must give this status, and a message that holds `words`. */
#define assert_fails(call, status, words) test_check_failure(call, status, words, __FILE__, __LINE__)
void test_check_failure(kiln_status got, kiln_status expected, const char *words, const char *file, int line);

#define assert_near(got, expected, tolerance) \
    require(fabs((got) - (expected)) <= (tolerance), "%s is %.12g, not %.12g", #got, (double)(got), (double)(expected))

/* Ends the test, and reports it as skipped. */
_Noreturn void skip_because(const char *reason);

/* Zeroed, and freed by the caller. */
void *test_alloc(size_t count, size_t size);

typedef struct rng {
    uint64_t state;
} rng;

uint64_t rng_next(rng *random);
int64_t rng_between(rng *random, int64_t least, int64_t most);
double rng_uniform(rng *random, double least, double most);

/* As cmocka's setup and teardown: the test runs in a new, empty current folder. */
int enter_scratch_dir(void **state);
int leave_scratch_dir(void **state);
#define scratch_test(function) cmocka_unit_test_setup_teardown(function, enter_scratch_dir, leave_scratch_dir)

/* The tests of one file, in a program that has several. */
typedef struct test_list {
    const struct CMUnitTest *tests;
    size_t count;
} test_list;

#define TEST_LIST(name, tests)                         \
    test_list name(void)                               \
    {                                                  \
        return (test_list){tests, KN_COUNT_OF(tests)}; \
    }

/* Copies the lists into one array, and gives its count. */
size_t join_tests(struct CMUnitTest *all, size_t capacity, const test_list *lists, size_t list_count);

/* A kiln_log_fn. It keeps the last warning in `kept`, which has KN_MESSAGE_BYTES. */
void keep_warning(void *kept, kiln_log_level level, const char *message);

void write_text(const char *path, const char *text);

/* The caller frees the result's data. */
kn_bytes bytes_of(const void *data, size_t size);

#endif
