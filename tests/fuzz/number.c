/* The numbers of LIBSVM's files, against the C library. */
#include "fuzz.h"

#include "base/libsvm_number.h"

#include <math.h>

static bool identical(double a, double b)
{
    return a == b && !signbit(a) == !signbit(b);
}

static void check_printing(double value, int digits)
{
    char text[KN_NUMBER_BYTES];
    *kn_put_number_with_digits(text, value, digits) = '\0';
    expect(strcmp(kn_number_with_digits(value, digits).text, text) == 0);
    *kn_put_number(text, value) = '\0';
    expect(!isfinite(value) || identical(kn_strtod(text, NULL), value));
    kn_number_text brief = kn_number_with_digits(value, 15);
    expect(!identical(kn_strtod(brief.text, NULL), value) || strcmp(brief.text, text) == 0);
}

static bool run(kn_bytes *input)
{
    int digits = 1 + (int)(input->size % 17);
    double value = 0;
    if (input->size >= sizeof value) {
        memcpy(&value, input->data, sizeof value);
        check_printing(value, digits);
    }
    const char *end = input->data + input->size;
    double expected = 0;
    bool is_number = kn_parse_double(&expected, input->data, end);
    expect(is_number == (kn_read_double(&value, input->data, end) == end));
    if (!is_number)
        return false;
    expect(identical(value, expected));
    check_printing(value, digits);
    return true;
}

static void make_seed(kn_bytes *seed, size_t index)
{
    static const char *const texts[] = {"-0.5",
                                        "9007199254740993",
                                        "1.7976931348623157e308",
                                        "2.2250738585072011E-308",
                                        "0.00392156885936856270",
                                        "+12345678901234567890123.5e-7",
                                        NULL};
    pick_text(seed, texts, index);
}

const fuzz_target fuzz_number = {"number", run, make_seed};
