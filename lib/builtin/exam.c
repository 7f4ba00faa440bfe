#include "builtin/exam.h"

#include "base/number.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MARGIN_BYTES = 128, /* keeps the elements as aligned as the buffer is, for the kernels that need that */
    FILLER = 0x5b,      /* a large number in every type */
    HALF_INFINITY = 0x7c00,
    HALF_NAN = 0x7e00,
    HALF_SIGN = 0x8000
};

void kn_exam_release(kn_exam *exam)
{
    while (exam->owned > 0) {
        free(exam->memory[--exam->owned]);
        kiln_buffer_destroy(&exam->buffers[exam->owned]);
    }
}

void kn_exam_describe(kn_exam *exam, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(exam->shape, sizeof exam->shape, format, args);
    va_end(args);
}

void *kn_exam_allocate(kn_exam *exam, size_t count, size_t size)
{
    if (exam->owned == KN_EXAM_MOST_OWNED) {
        kn_set_error("selftest: a case has more than %d arrays", KN_EXAM_MOST_OWNED);
        return NULL;
    }
    return exam->memory[exam->owned++] = kn_allocate(count, size);
}

/* Knuth's MMIX generator, whose weak low bits are mended with the high ones. */
static uint64_t random_bits(kn_exam *exam)
{
    exam->random = exam->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return exam->random ^ exam->random >> 32;
}

double kn_exam_uniform(kn_exam *exam, double low, double high)
{
    return low + (high - low) * ((double)(random_bits(exam) >> 11) * 0x1p-53);
}

/* Numbers and their bytes */

/* The power of two of an f16's last place. */
static int half_step(double number)
{
    return fabs(number) < 0x1p-14 ? -24 : ilogb(number) - 10;
}

double kn_round_to(kiln_type type, double number)
{
    if (type == KILN_F64 || !isfinite(number))
        return number;
    if (type == KILN_F32)
        return (double)(float)number;
    double rounded = ldexp(nearbyint(ldexp(number, -half_step(number))), half_step(number));
    return fabs(rounded) > 65504 ? copysign(HUGE_VAL, number) : rounded;
}

/* Of a number that the type has. */
static uint64_t float_to_bits(kiln_type type, double number)
{
    union {
        float f32;
        uint32_t u32;
        double f64;
        uint64_t u64;
    } both = {.f64 = number};
    if (type == KILN_F64)
        return both.u64;
    both.f32 = (float)number;
    if (type == KILN_F32)
        return both.u32;
    unsigned sign = number < 0 ? HALF_SIGN : 0;
    if (!isfinite(number))
        return isnan(number) ? HALF_NAN : sign | HALF_INFINITY;
    return sign + (unsigned)(1024 * (half_step(number) + 24)) + (unsigned)ldexp(fabs(number), -half_step(number));
}

static double float_from_bits(kiln_type type, uint64_t bits)
{
    if (type != KILN_F16) {
        float f32;
        double f64;
        memcpy(&f32, &(uint32_t){(uint32_t)bits}, sizeof f32);
        memcpy(&f64, &bits, sizeof f64);
        return type == KILN_F32 ? (double)f32 : f64;
    }
    int size = (int)(bits % HALF_SIGN);
    if (size > HALF_INFINITY)
        return (double)NAN;
    int doublings = KN_MAX(size / 1024 - 1, 0);
    double magnitude = size == HALF_INFINITY ? HUGE_VAL : ldexp(size - 1024 * doublings, doublings - 24);
    return bits & HALF_SIGN ? -magnitude : magnitude;
}

static uint64_t wrap(kiln_type type, uint64_t integer)
{
    uint64_t top = UINT64_C(1) << (8 * kiln_type_size(type) - 1) % 64;
    uint64_t kept = top - 1 + top;
    return (integer & top) && !kn_is_unsigned(type) ? integer | ~kept : integer & kept;
}

void kn_array_set_number(kn_array *array, size_t index, double number)
{
    array->numbers[index] = kn_round_to(array->tensor.type, number);
}

static void set_integer(kn_array *array, size_t index, uint64_t integer)
{
    integer = array->integers[index] = wrap(array->tensor.type, integer);
    array->numbers[index] = kn_is_unsigned(array->tensor.type) ? (double)integer : (double)(int64_t)integer;
}

void kn_exact_add(kn_exact_sum *sum, double term)
{
    double total = sum->high + term;
    double taken = total - sum->high;
    sum->low += (sum->high - (total - taken)) + (term - taken);
    sum->high = total;
}

/* Arrays */

static size_t buffer_bytes(const kn_array *array)
{
    return MARGIN_BYTES + array->count * kiln_type_size(array->tensor.type) + MARGIN_BYTES;
}

static kiln_status create(kn_exam *exam, kn_array *array, kiln_type type, int rank, const int64_t *shape)
{
    *array = (kn_array){.tensor = kiln_tensor_dense(NULL, type, rank, shape)};
    array->count = (size_t)kn_element_count(&array->tensor);
    array->tensor.offset = (int64_t)(MARGIN_BYTES / kiln_type_size(type));
    array->numbers =
        kn_exam_allocate(exam, 1, array->count * (sizeof(double) + sizeof(uint64_t)) + buffer_bytes(array));
    if (!array->numbers)
        return KILN_ERR_OUT_OF_MEMORY;
    array->integers = (void *)(array->numbers + array->count);
    array->bytes = memset(array->integers + array->count, FILLER, buffer_bytes(array));
    return KILN_OK;
}

/* The buffer shares the slot of the array's memory. */
static kiln_status create_buffer(kn_exam *exam, kn_array *array)
{
    size_t slot = 0;
    while (exam->memory[slot] != array->numbers)
        slot++;
    kiln_buffer_params params = KILN_BUFFER_PARAMS_INIT;
    params.contents = array->bytes;
    KILN_TRY(kiln_buffer_create(kiln_queue_context(exam->queue), &exam->buffers[slot], buffer_bytes(array), &params));
    array->tensor.buffer = exam->buffers[slot];
    return KILN_OK;
}

kiln_status kn_array_random(kn_exam *exam, kn_array *array, kiln_type type, int rank, const int64_t *shape, double low,
                            double high)
{
    KILN_TRY(create(exam, array, type, rank, shape));
    uint64_t width = 8 * kiln_type_size(type);
    for (size_t i = 0; i < array->count; i++) {
        if (kn_is_float(type)) {
            kn_array_set_number(array, i, kn_exam_uniform(exam, low, high));
            continue;
        }
        /* Half have the full width. The others are shorter, or most quotients would be 0 or 1. */
        uint64_t choice = random_bits(exam);
        uint64_t magnitude = random_bits(exam) >> (64 - width + (choice & 1 ? (choice >> 2) % width : 0));
        set_integer(array, i, choice & 2 && !kn_is_unsigned(type) ? 0 - magnitude : magnitude);
    }
    return KILN_OK;
}

void kn_array_add_specials(kn_exam *exam, kn_array *array)
{
    const double specials[] = {(double)NAN, HUGE_VAL, -HUGE_VAL};
    for (size_t i = 0; i < KN_MIN(array->count / 8, 9) && kn_is_float(array->tensor.type); i++)
        array->numbers[random_bits(exam) % array->count] = specials[i % KN_COUNT_OF(specials)];
}

kiln_status kn_array_upload(kn_exam *exam, kn_array *array)
{
    kiln_type type = array->tensor.type;
    size_t size = kiln_type_size(type);
    for (size_t i = 0; i < array->count; i++)
        kn_store_little(array->bytes + MARGIN_BYTES + i * size, (unsigned)size,
                        kn_is_float(type) ? float_to_bits(type, array->numbers[i]) : array->integers[i]);
    return create_buffer(exam, array);
}

kiln_status kn_array_input(kn_exam *exam, kn_array *array, kiln_type type, int rank, const int64_t *shape, double low,
                           double high)
{
    KILN_TRY(kn_array_random(exam, array, type, rank, shape, low, high));
    return kn_array_upload(exam, array);
}

kiln_status kn_array_output(kn_exam *exam, kn_array *array, kiln_type type, int rank, const int64_t *shape)
{
    KILN_TRY(create(exam, array, type, rank, shape));
    return create_buffer(exam, array);
}

kiln_status kn_array_download(kn_exam *exam, kn_array *array)
{
    kiln_type type = array->tensor.type;
    size_t size = kiln_type_size(type);
    KILN_TRY(kiln_read(exam->queue, array->bytes, array->tensor.buffer, 0, buffer_bytes(array)));
    for (size_t i = 0; i < array->count; i++) {
        uint64_t bits = kn_load_little(array->bytes + MARGIN_BYTES + i * size, (unsigned)size);
        if (kn_is_float(type))
            array->numbers[i] = float_from_bits(type, bits);
        else
            set_integer(array, i, bits);
    }
    const unsigned char *end = array->bytes + MARGIN_BYTES + array->count * size;
    for (size_t i = 0; i < MARGIN_BYTES; i++) {
        kn_expect(exam, "before the output, byte", i, array->bytes[MARGIN_BYTES - 1 - i], FILLER, 0);
        kn_expect(exam, "after the output, byte", i, end[i], FILLER, 0);
    }
    return KILN_OK;
}

/* Expectations */

static void note_mistake(kn_exam *exam, const char *what, size_t index, const char *got, const char *expected,
                         double tolerance)
{
    if (!*exam->mistake)
        snprintf(exam->mistake, sizeof exam->mistake, "%s %zu is %s, expected %s%s%s", what, index, got, expected,
                 tolerance > 0 ? " within " : "", tolerance > 0 ? kn_number_with_digits(tolerance, 2).text : "");
}

void kn_expect(kn_exam *exam, const char *what, size_t index, double got, double expected, double tolerance)
{
    if (!(fabs(got - expected) <= tolerance))
        note_mistake(exam, what, index, kn_number(got).text, kn_number(expected).text, tolerance);
}

void kn_expect_number(kn_exam *exam, const char *what, const kn_array *got, size_t index, double expected,
                      double tolerance)
{
    kiln_type type = got->tensor.type;
    double number = got->numbers[index];
    if (!isfinite(expected))
        tolerance = 0;
    if (isnan(expected)
            ? isnan(number)
            : number >= kn_round_to(type, expected - tolerance) && number <= kn_round_to(type, expected + tolerance))
        return;
    int digits = type == KILN_F64 ? 17 : 9; /* which tell any two apart */
    note_mistake(exam, what, index, kn_number_with_digits(number, digits).text,
                 kn_number_with_digits(kn_round_to(type, expected), digits).text, tolerance);
}

static kn_number_text integer_text(kiln_type type, uint64_t integer)
{
    kn_number_text result;
    bool negative = !kn_is_unsigned(type) && integer >> 63;
    snprintf(result.text, sizeof result.text, "%s%" PRIu64, negative ? "-" : "", negative ? 0 - integer : integer);
    return result;
}

void kn_expect_integer(kn_exam *exam, const char *what, const kn_array *got, size_t index, uint64_t expected)
{
    kiln_type type = got->tensor.type;
    if (got->integers[index] != wrap(type, expected))
        note_mistake(exam, what, index, integer_text(type, got->integers[index]).text,
                     integer_text(type, wrap(type, expected)).text, 0);
}
