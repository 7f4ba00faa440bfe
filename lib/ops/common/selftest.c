#include "ops/common/selftest.h"

#include "base/number.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum {
    MARGIN_BYTES = 128, /* This keeps the elements as aligned as the buffer, which some kernels need. */
    FILLER = 0x5b       /* These bytes make a large number in every type. */
};

void kn_case_release(kn_case *test)
{
    while (test->owned > 0) {
        free(test->memory[--test->owned]);
        kiln_buffer_destroy(&test->buffers[test->owned]);
    }
}

void kn_case_describe(kn_case *test, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(test->shape, sizeof test->shape, format, args);
    va_end(args);
}

void *kn_case_allocate(kn_case *test, size_t count, size_t size)
{
    if (test->owned == KN_CASE_MAX_OWNED) {
        kn_set_error("selftest: a case has more than %d arrays", KN_CASE_MAX_OWNED);
        return NULL;
    }
    return test->memory[test->owned++] = kn_allocate(count, size);
}

static size_t buffer_bytes(const kn_array *array)
{
    return MARGIN_BYTES + array->count * kiln_type_size(array->tensor.type) + MARGIN_BYTES;
}

static kiln_status create(kn_case *test, kn_array *array, kiln_type type, int rank, const int64_t *shape)
{
    *array = (kn_array){.tensor = kiln_tensor_dense(NULL, type, rank, shape), .owner = &test->buffers[test->owned]};
    array->count = (size_t)kn_element_count(&array->tensor);
    array->tensor.offset = (int64_t)(MARGIN_BYTES / kiln_type_size(type));
    char *bytes = NULL;
    KILN_TRY(KN_CASE_NEW(test, bytes, buffer_bytes(array)));
    memset(bytes, FILLER, buffer_bytes(array));
    array->values = bytes + MARGIN_BYTES;
    return KILN_OK;
}

/* Half of the integers have the full width. The others are shorter, or most quotients would be 0 or 1. */
static uint64_t random_integer(kn_case *test, kiln_type type)
{
    uint64_t width = 8 * kiln_type_size(type);
    uint64_t choice = kn_random_bits(&test->random);
    uint64_t magnitude = kn_random_bits(&test->random) >> (64 - width + (choice & 1 ? (choice >> 2) % width : 0));
    return choice & 2 && !kn_is_unsigned(type) ? 0 - magnitude : magnitude;
}

kiln_status kn_array_random(kn_case *test, kn_array *array, kiln_type type, int rank, const int64_t *shape, double low,
                            double high)
{
    KILN_TRY(create(test, array, type, rank, shape));
    for (size_t i = 0; i < array->count; i++) {
        if (kn_is_float(type))
            kn_set_number(type, array->values, i, kn_random_uniform(&test->random, low, high));
        else
            kn_set_integer(type, array->values, i, random_integer(test, type));
    }
    return KILN_OK;
}

void kn_array_add_specials(kn_case *test, kn_array *array)
{
    const double specials[] = {(double)NAN, HUGE_VAL, -HUGE_VAL};
    kiln_type type = array->tensor.type;
    for (size_t i = 0; i < KN_MIN(array->count / 8, 9) && kn_is_float(type); i++)
        kn_set_number(type, array->values, kn_random_bits(&test->random) % array->count,
                      specials[i % KN_COUNT_OF(specials)]);
}

kiln_status kn_array_upload(kn_case *test, kn_array *array)
{
    kiln_buffer_params params = KILN_BUFFER_PARAMS_INIT;
    params.contents = (char *)array->values - MARGIN_BYTES;
    KILN_TRY(kiln_buffer_create(kiln_queue_context(test->queue), array->owner, buffer_bytes(array), &params));
    array->tensor.buffer = *array->owner;
    return KILN_OK;
}

kiln_status kn_array_input(kn_case *test, kn_array *array, kiln_type type, int rank, const int64_t *shape, double low,
                           double high)
{
    KILN_TRY(kn_array_random(test, array, type, rank, shape, low, high));
    return kn_array_upload(test, array);
}

kiln_status kn_array_output(kn_case *test, kn_array *array, kiln_type type, int rank, const int64_t *shape)
{
    KILN_TRY(create(test, array, type, rank, shape));
    return kn_array_upload(test, array);
}

kiln_status kn_array_download(kn_case *test, kn_array *array)
{
    unsigned char *before = (unsigned char *)array->values - MARGIN_BYTES;
    const unsigned char *after = before + buffer_bytes(array) - MARGIN_BYTES;
    KILN_TRY(kiln_read(test->queue, before, array->tensor.buffer, 0, buffer_bytes(array)));
    for (size_t i = 0; i < MARGIN_BYTES; i++) {
        kn_expect(test, "before the output, byte", i, before[MARGIN_BYTES - 1 - i], FILLER, 0);
        kn_expect(test, "after the output, byte", i, after[i], FILLER, 0);
    }
    return KILN_OK;
}

/* The cases are rows that share a work-group or a vector, rows of whole quads, rows that fill a work-group, many
 * columns, few columns, and one row that spans several work-groups or chunks. */
kiln_status kn_array_rows(kn_case *test, kn_array *array, int *axis, double low, double high)
{
    static const struct {
        int64_t shape[2];
        int axis;
    } cases[KN_ROW_CASES] = {{{267, 10}, 1}, {{19, 260}, 1}, {{3, 4099}, 1},
                             {{131, 37}, 0}, {{2063, 3}, 0}, {{1, 70001}, 1}};
    *axis = cases[test->index].axis;
    KILN_TRY(kn_array_random(test, array, test->type, 2, cases[test->index].shape, low, high));
    kn_case_describe(test, "%s along axis %d", kn_shape_of(&array->tensor).text, *axis);
    return KILN_OK;
}

static void note_mismatch(kn_case *test, const char *what, size_t index, const char *got, const char *expected,
                          double tolerance)
{
    if (!*test->mismatch)
        snprintf(test->mismatch, sizeof test->mismatch, "%s %zu is %s, expected %s%s%s", what, index, got, expected,
                 tolerance > 0 ? " within " : "", tolerance > 0 ? kn_number_with_digits(tolerance, 2).text : "");
}

void kn_expect(kn_case *test, const char *what, size_t index, double got, double expected, double tolerance)
{
    if (!(fabs(got - expected) <= tolerance))
        note_mismatch(test, what, index, kn_number(got).text, kn_number(expected).text, tolerance);
}

/* A float gets enough digits to tell any two of its type apart. */
static kn_number_text element_text(kiln_type type, const void *values, size_t index)
{
    if (kn_is_float(type))
        return kn_number_with_digits(kn_number_at(type, values, index), type == KILN_F64 ? 17 : 9);
    kn_number_text result;
    uint64_t integer = kn_integer_at(type, values, index);
    bool negative = !kn_is_unsigned(type) && integer >> 63;
    snprintf(result.text, sizeof result.text, "%s%" PRIu64, negative ? "-" : "", negative ? 0 - integer : integer);
    return result;
}

void kn_expect_element(kn_case *test, const char *what, const kn_array *got, size_t index, kn_expected expected)
{
    kiln_type type = got->tensor.type;
    if (*test->mismatch || kn_element_matches(type, got->values, index, expected))
        return;
    kn_element wanted = {0};
    if (kn_is_float(type))
        kn_set_number(type, &wanted, 0, expected.value);
    else
        kn_set_integer(type, &wanted, 0, expected.integer);
    note_mismatch(test, what, index, element_text(type, got->values, index).text, element_text(type, &wanted, 0).text,
                  isfinite(expected.value) ? expected.bound : 0);
}
