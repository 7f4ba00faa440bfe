/* Dates and times in their many spellings. The expected days are those of Python's datetime. */
#include "support/check.h"

#include <kiln/svm_columns.h>

#define JANUARY_5 19727.0 /* of 2024 */

static void expect_days(const char *text, kiln_svm_format format, double expected)
{
    double days = 0;
    describe_case("%s", text);
    assert_ok(kiln_svm_cell_days(&days, text, format));
    assert_near(days, expected, 1e-10);
}

static void a_day_is_read_in_each_spelling(void **state)
{
    (void)state;
    static const char *const texts[] = {"2024-01-05",         "2024/1/5",
                                        "2024.01.05",         "2024. 01. 05.",
                                        "05.01.2024",         "5.1.2024",
                                        "5. 1. 2024",         "05.01.24",
                                        "5 Jan 2024",         "05-Jan-24",
                                        "5-JAN-2024",         "05JAN2024",
                                        "Jan 5, 2024",        "Jan. 5 2024",
                                        "January 5th, 2024",  "Friday, January 5, 2024",
                                        "Fri 5 January 2024", "5th of January 2024",
                                        "2024-Jan-05",        "5. Januar 2024",
                                        "5 janv. 2024",       "5 de enero de 2024",
                                        "2024-W01-5",         "2024-01-05T00:00:00Z",
                                        "1/5/2024 12:00 AM"};
    for (size_t i = 0; i < KN_COUNT_OF(texts); i++)
        expect_days(texts[i], i + 1 < KN_COUNT_OF(texts) ? KILN_SVM_FORMAT_DATE : KILN_SVM_FORMAT_DATE_MDY, JANUARY_5);
    expect_days("5. M\xC3\xA4rz 2024", KILN_SVM_FORMAT_DATE, JANUARY_5 + 60);
}

static void a_time_and_a_zone_move_the_day(void **state)
{
    (void)state;
    static const char *const texts[] = {"2024-01-05T13:30",
                                        "2024-01-05 13:30:00",
                                        "2024-01-05 13:30:00.000000000",
                                        "2024-01-05T13:30:00Z",
                                        "2024-01-05 14:30:00+01:00",
                                        "2024-01-05T08:30:00-0500",
                                        "2024-01-06T01:30+12",
                                        "2024-01-05 19:00:00 +05:30",
                                        "2024-01-05 14:30:00 CET",
                                        "2024-01-05 15:30 UTC+2",
                                        "20240105T133000Z",
                                        "Fri, 05 Jan 2024 13:30:00 GMT",
                                        "Fri Jan  5 13:30:00 2024",
                                        "Fri Jan 5 08:30:00 EST 2024",
                                        "Jan 5, 2024 at 1:30\xE2\x80\xAFPM",
                                        "05.01.2024, 13:30",
                                        "5-Jan-24 1:30:00 p.m."};
    for (size_t i = 0; i < KN_COUNT_OF(texts); i++)
        expect_days(texts[i], KILN_SVM_FORMAT_DATE, JANUARY_5 + 13.5 / 24);
}

static void a_month_a_quarter_or_a_week_is_its_first_day(void **state)
{
    (void)state;
    static const char *const texts[] = {"2024-04",  "04/2024", "Apr-24",  "April 2024",
                                        "2024 Apr", "2024Q2",  "Q2 2024", "2024-W14"};
    for (size_t i = 0; i < KN_COUNT_OF(texts); i++)
        expect_days(texts[i], KILN_SVM_FORMAT_DATE, 19814);
    expect_days("2020-W53-7", KILN_SVM_FORMAT_DATE, 18630);
}

static void a_time_alone_is_a_share_of_a_day(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double seconds;
    } cases[] = {{"0:00", 0},
                 {"09:05", 32700},
                 {"9:05:07,5", 32707.5},
                 {"12:30 AM", 1800},
                 {"12:30 pm", 45000},
                 {"3 PM", 54000},
                 {"37:30:00", 135000},
                 {"02:03.5", 123.5},
                 {"1 days 02:00:00", 93600},
                 {"-1 days +23:00:00", -3600},
                 {"2 days", 172800},
                 {"1 day, 0:00:01", 86401}};
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++)
        expect_days(cases[i].text, KILN_SVM_FORMAT_TIME, cases[i].seconds / 86400);
}

static void each_day_of_four_centuries_follows_the_one_before(void **state)
{
    (void)state;
    double expected = -62091;
    for (int year = 1800; year < 2200; year++) {
        for (int month = 1; month <= 12; month++) {
            for (int day = 1; day <= 31; day++) {
                char text[40];
                snprintf(text, sizeof text, "%d-%02d-%02d", year, month, day);
                kiln_svm_cell date = kiln_svm_cell_read(text);
                if (date.kind == KILN_SVM_CELL_DATE)
                    require(date.days[0] == expected++, "%s", text);
            }
        }
    }
    assert_near(expected, -62091 + 146097, 0);
}

static void the_order_is_never_guessed(void **state)
{
    (void)state;
    double days = 0;
    expect_days("01/02/03", KILN_SVM_FORMAT_DATE_DMY, 12084);
    expect_days("01/02/03", KILN_SVM_FORMAT_DATE_MDY, 12054);
    expect_days("01/02/03", KILN_SVM_FORMAT_DATE_YMD, 11356);
    expect_days("13/1/2024", KILN_SVM_FORMAT_DATE, JANUARY_5 + 8);
    expect_days("1-13-2024", KILN_SVM_FORMAT_DATE, JANUARY_5 + 8);
    expect_days("1/1/50", KILN_SVM_FORMAT_DATE, -7305);
    expect_days("1/1/49", KILN_SVM_FORMAT_DATE, 28855);
    assert_fails(kiln_svm_cell_days(&days, "1/2/2024", KILN_SVM_FORMAT_DATE), KILN_ERR_BAD_FORMAT,
                 "its day or its month first");
    assert_fails(kiln_svm_cell_days(&days, "1/13/2024", KILN_SVM_FORMAT_DATE_DMY), KILN_ERR_BAD_FORMAT,
                 "is not day/month/year");
    assert_fails(kiln_svm_cell_days(&days, "10:30", KILN_SVM_FORMAT_DATE), KILN_ERR_BAD_FORMAT, "is not a date");
    assert_fails(kiln_svm_cell_days(&days, "2024-01-05", KILN_SVM_FORMAT_TIME), KILN_ERR_BAD_FORMAT, "is not a time");
    assert_fails(kiln_svm_cell_days(&days, "10:30", KILN_SVM_FORMAT_PLAIN), KILN_ERR_INVALID_ARGUMENT, "format 0");
}

static void other_text_is_no_date(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "",          "May",         "May 5",       "24-Jan",      "Q1",         "W5",           "T1",
        "T10:30",    "Mon 1",       "1.2.10",      "10-14",       "1/2",        "16:9",         "9:00-10:00",
        "10:61",     "13:00 PM",    "2023-02-29",  "1900-02-29",  "2024-13",    "13/13/2024",   "1 2 2024",
        "1/2-2024",  "192.168.1.1", "555-12-3456", "2024-001-05", "0000-01-01", "2024-01-05x",  "S1-2024",
        "12-2024-5", "5 cm",        "20240105",    "2024-W54",    "2024Q5",     "Jan Feb 2024", "10:30 11:30"};
    for (size_t i = 0; i < KN_COUNT_OF(texts); i++) {
        kiln_svm_cell_kind kind = kiln_svm_cell_read(texts[i]).kind;
        require(kind != KILN_SVM_CELL_DATE && kind != KILN_SVM_CELL_TIME, "%s", texts[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_day_is_read_in_each_spelling),
        cmocka_unit_test(a_time_and_a_zone_move_the_day),
        cmocka_unit_test(a_month_a_quarter_or_a_week_is_its_first_day),
        cmocka_unit_test(a_time_alone_is_a_share_of_a_day),
        cmocka_unit_test(each_day_of_four_centuries_follows_the_one_before),
        cmocka_unit_test(the_order_is_never_guessed),
        cmocka_unit_test(other_text_is_no_date),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
