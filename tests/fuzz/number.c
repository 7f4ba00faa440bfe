/* Number text, against the C library's. */
#include "fuzz.h"

#include "base/number.h"

#include <math.h>

static bool identical(double a, double b)
{
    return a == b && !signbit(a) == !signbit(b);
}

static void check_printing(double value, int digits)
{
    char text[KN_NUMBER_BYTES];
    snprintf(text, sizeof text, "%.*g", digits, value);
    expect(strcmp(kn_number_with_digits(value, digits).text, text) == 0);
    snprintf(text, sizeof text, "%.15g", value);
    if (!identical(kn_strtod(text), value))
        expect(!isfinite(value) || identical(kn_strtod(kn_number(value).text), value));
    else
        expect(strcmp(kn_number(value).text, text) == 0);
}

static bool run(kn_bytes *input)
{
    int digits = 1 + (int)(input->size % 17);
    double value = 0;
    if (input->size >= sizeof value) {
        memcpy(&value, input->data, sizeof value);
        check_printing(value, digits);
    }
    if (!kn_parse_double(&value, input->data, input->data + input->size))
        return false;
    expect(identical(value, kn_strtod(input->data)));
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
