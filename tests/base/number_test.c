#include "support/check.h"

#include "base/libsvm_number.h"

#include <float.h>
#include <locale.h>

/* Every test runs on base/number.h, and again on base/libsvm_number.h. */
static bool for_libsvm;

static bool parses(const char *text, double *value)
{
    const char *end = text + strlen(text);
    return for_libsvm ? kn_read_double(value, text, end) == end : kn_parse_double(value, text, end);
}

static kn_number_text exact_text(double value)
{
    kn_number_text number;
    *kn_put_number(number.text, value) = '\0';
    return for_libsvm ? number : kn_number(value);
}

static kn_number_text rounded_text(double value, int digits)
{
    kn_number_text number;
    *kn_put_number_with_digits(number.text, value, digits) = '\0';
    return for_libsvm ? number : kn_number_with_digits(value, digits);
}

static double random_double(rng *random)
{
    int exponent = (int)(rng_next(random) % 4 ? rng_between(random, -20, 45) : rng_between(random, -1074, 1023));
    double mantissa =
        rng_next(random) % 8 ? rng_uniform(random, 1, 2) : 1 + (double)rng_between(random, -5, 5) * 0x1p-53;
    return ldexp(rng_next(random) % 2 ? mantissa : -mantissa, exponent);
}

static void parsing_agrees_with_strtod(void **state)
{
    (void)state;
    rng random = {1};
    for (int i = 0; i < 300000; i++) {
        char text[64];
        snprintf(text, sizeof text, "%.*g", (int)rng_between(&random, 1, 22), random_double(&random));
        double value = 0;
        require(parses(text, &value) && value == kn_strtod(text, NULL), "%s was read as %.17g", text, value);
    }
}

static void a_digit_far_past_a_tie_decides_it(void **state)
{
    (void)state;
    char *tie = kn_format("9007199254740993.%01000d", 0);
    char *above = kn_format("9007199254740993.%01000d", 1);
    double value = 0;
    assert_true(tie && parses(tie, &value) && value == 9007199254740992.0);
    assert_true(above && parses(above, &value) && value == 9007199254740994.0);
    free(tie);
    free(above);
}

static void the_number_below_each_power_of_two_stays_below_it(void **state)
{
    (void)state;
    for (int exponent = -1073; exponent <= 1023; exponent++) {
        const double pair[] = {nextafter(ldexp(1, exponent), 0), ldexp(1, exponent)};
        for (size_t i = 0; i < KN_COUNT_OF(pair); i++) {
            double value = 0;
            require(parses(exact_text(pair[i]).text, &value) && value == pair[i], "%a was read as %a", pair[i], value);
        }
    }
}

static void only_whole_decimal_numbers_parse(void **state)
{
    (void)state;
    static const char *const good[] = {"+1", "1.", ".1e1", "0001", "1E0", "10e-1", "1.0e+000"};
    static const char *const bad[] = {"",    "-",   ".",   "e1", "1e",    "1e+", "1,0",
                                      "nan", "inf", "0x1", "1 ", "1.0.0", "--1"};
    double value = 0;
    for (size_t i = 0; i < KN_COUNT_OF(good); i++)
        require(parses(good[i], &value) && value == 1, "%s is not 1", good[i]);
    for (size_t i = 0; i < KN_COUNT_OF(bad); i++)
        require(!parses(bad[i], &value), "\"%s\" was accepted", bad[i]);
    assert_true(parses("1e99999999999999999999", &value) && isinf(value));
    int64_t integer = 0;
    const char *too_large = "9223372036854775808";
    assert_false(kn_parse_integer(&integer, too_large, too_large + strlen(too_large)));
}

static void printed_numbers_read_back_and_stay_short(void **state)
{
    (void)state;
    rng random = {2};
    for (int i = 0; i < 300000; i++) {
        double value = random_double(&random);
        require(kn_strtod(exact_text(value).text, NULL) == value, "%.17g was written as %s", value,
                exact_text(value).text);
        char text[64];
        snprintf(text, sizeof text, "%.*g", (int)rng_between(&random, 1, 15), rng_uniform(&random, -9, 9));
        assert_string_equal(exact_text(kn_strtod(text, NULL)).text, text);
    }
    assert_string_equal(exact_text(0).text, "0");
    assert_string_equal(exact_text(1000).text, "1000");
    assert_string_equal(exact_text(0.0001).text, "0.0001");
    for (uint64_t value = 0; value < UINT64_MAX / 10; value = 10 * value + 9) {
        char text[KN_NUMBER_BYTES];
        *kn_put_integer(text, value) = '\0';
        assert_string_equal(text, kn_integer(value).text);
    }
    assert_string_equal(kn_integer(2000000000).text, "2000000000");
}

static void check_printing(double value, int digits)
{
    char text[64];
    snprintf(text, sizeof text, "%.*g", digits, value);
    require(strcmp(rounded_text(value, digits).text, text) == 0, "%a with %d digits is %s, not %s", value, digits,
            rounded_text(value, digits).text, text);
}

static void printing_agrees_with_printf(void **state)
{
    (void)state;
    rng random = {3};
    for (int i = 0; i < 100000; i++) {
        check_printing(random_double(&random), (int)rng_between(&random, 1, 18));
        /* Few bits make exact ties. */
        check_printing(ldexp((double)rng_between(&random, -4096, 4096), (int)rng_between(&random, -24, 8)),
                       (int)rng_between(&random, 1, 17));
    }
    const double edges[] = {0, -0.0, 9.5, 99999.95, 999999.5, 0.00009999995, DBL_MAX, DBL_MIN, DBL_TRUE_MIN};
    for (size_t i = 0; i < KN_COUNT_OF(edges); i++)
        for (int digits = 1; digits <= 17; digits++)
            check_printing(edges[i], digits);
}

static void every_power_of_ten_and_its_neighbours_survive(void **state)
{
    (void)state;
    for (int exponent = -345; exponent <= 345; exponent++) {
        char text[64];
        snprintf(text, sizeof text, "1e%+03d", exponent);
        double value = 0;
        require(parses(text, &value) && value == kn_strtod(text, NULL), "%s was read as %.17g", text, value);
        if (abs(exponent) >= DBL_MAX_10_EXP)
            continue;
        if (exponent < -4 || exponent >= 15)
            assert_string_equal(exact_text(value).text, text);
        const double near[] = {nextafter(value, 0), value, nextafter(value, DBL_MAX)};
        for (size_t i = 0; i < KN_COUNT_OF(near); i++) {
            check_printing(near[i], 17);
            check_printing(near[i], 6);
            require(parses(exact_text(near[i]).text, &value) && value == near[i], "%a was read as %a", near[i], value);
        }
    }
}

static void reading_stops_at_the_number_or_the_text_s_end(void **state)
{
    (void)state;
    static const char text[] = "-0.1234567890123456e2:7";
    double value = 0;
    assert_true(kn_read_double(&value, text, text + strlen(text)) == strchr(text, ':') && value == -12.34567890123456);
    assert_true(kn_read_double(&value, text, text + 10) == text + 10 && value == -0.1234567);
    assert_null(kn_read_double(&value, text, strchr(text, 'e') + 1));
    assert_true(parses("-0.000000000000000000000000e400", &value) && value == 0 && signbit(value));
    assert_true(parses("0000000000000000000000.00000000000000000000025", &value) && value == 2.5e-22);
    assert_true(parses("18446744073709551617", &value) && value == 0x1p64);
}

static void a_comma_locale_changes_nothing(void **state)
{
    (void)state;
    if (!setlocale(LC_ALL, "de_DE.UTF-8") && !setlocale(LC_ALL, "German_Germany"))
        skip_because("the locale de_DE.UTF-8 is not installed");
    double value = 0;
    assert_true(parses("1.2345678901234567890123e-100", &value) && value == 1.2345678901234567890123e-100);
    assert_true(parses("-.5", &value) && value == -0.5);
    assert_false(parses("1,5", &value) || parses("1.5.0", &value));
    assert_string_equal(exact_text(-1.5e-9).text, "-1.5e-09");
    assert_string_equal(rounded_text(0.1, 17).text, "0.10000000000000001");
    assert_string_equal(rounded_text(0.125, 2).text, "0.12");
    assert_non_null(setlocale(LC_ALL, "C"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parsing_agrees_with_strtod),
        cmocka_unit_test(a_digit_far_past_a_tie_decides_it),
        cmocka_unit_test(only_whole_decimal_numbers_parse),
        cmocka_unit_test(printed_numbers_read_back_and_stay_short),
        cmocka_unit_test(the_number_below_each_power_of_two_stays_below_it),
        cmocka_unit_test(printing_agrees_with_printf),
        cmocka_unit_test(every_power_of_ten_and_its_neighbours_survive),
        cmocka_unit_test(reading_stops_at_the_number_or_the_text_s_end),
        cmocka_unit_test(a_comma_locale_changes_nothing),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    for_libsvm = true;
    return failures + cmocka_run_group_tests(tests, NULL, NULL);
}
