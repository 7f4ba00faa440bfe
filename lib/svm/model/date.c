#include "svm/model/date.h"

#include "formats/csv.h"
#include "svm/model/date_scan.h"

#include <math.h>

enum {
    DAYS_BEFORE_1970 = 719162, /* from 0001-01-01 */
    FIRST_SHORT_YEAR = 1950    /* A year of two digits lies in the century from here. */
};

static int year_of(kn_date_field number)
{
    if (number.digits == 2)
        return FIRST_SHORT_YEAR + (number.value + 100 - FIRST_SHORT_YEAR % 100) % 100;
    return number.digits == 4 ? number.value : 0;
}

/* Gives NaN for a day that the calendar lacks. */
static double days_of(int year, int month, int day)
{
    static const int starts[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (year < 1 || month < 1 || month > KN_MONTHS || day < 1 ||
        day > starts[month] - starts[month - 1] + (month == 2 ? leap : 0))
        return (double)NAN;
    int past = year - 1;
    int whole_years = 365 * past + past / 4 - past / 100 + past / 400;
    return whole_years - DAYS_BEFORE_1970 + starts[month - 1] + (month > 2 ? leap : 0) + day - 1;
}

/* Week 1 is that of 4 January, and 1970 began on a Thursday. */
static double days_of_week(int year, int week, int weekday)
{
    double fourth = days_of(year, 1, 4);
    double monday = 7 * floor((fourth + 3) / 7) - 3;
    return week <= 53 && weekday >= 1 && weekday <= 7 ? monday + 7 * (week - 1) + weekday - 1 : (double)NAN;
}

/* A month, a quarter or a week without a day stands for its first. */
static double days_by_name(const kn_date_parts *found)
{
    const kn_date_field *numbers = found->numbers;
    int first_year = numbers[0].digits == 4 ? numbers[0].value : 0;
    if ((found->month > 0) + (found->quarter > 0) + (found->week > 0) > 1 || found->count > 2)
        return (double)NAN;
    if (found->week)
        return days_of_week(first_year, found->week, found->count == 2 ? numbers[1].value : 1);
    if (found->quarter)
        return days_of(found->count == 1 ? first_year : 0, 3 * found->quarter - 2, 1);
    /* Excel writes a month as Jan-24, and a day without a year as 24-Jan. */
    if (found->count == 1)
        return days_of(numbers[0].before == '-' ? year_of(numbers[0]) : first_year, found->month, 1);
    return first_year ? days_of(first_year, found->month, numbers[1].value)
                      : days_of(year_of(numbers[1]), found->month, numbers[0].value);
}

/* Reads 2024-01-31, 2024-01, 01/2024, and the 20240131 of ISO 8601 before a clock. */
static double days_by_numbers(const kn_date_parts *found)
{
    const kn_date_field *numbers = found->numbers;
    if (found->count == 1 && numbers[0].digits == KN_DATE_DIGITS && found->has_clock)
        return days_of(numbers[0].value / 10000, numbers[0].value / 100 % 100, numbers[0].value % 100);
    if (found->count == 3)
        return days_of(numbers[0].value, numbers[1].digits <= 2 ? numbers[1].value : 0,
                       numbers[2].digits <= 2 ? numbers[2].value : 0);
    const kn_date_field *year = &numbers[numbers[0].digits != 4];
    const kn_date_field *month = &numbers[numbers[0].digits == 4];
    bool is_month = year->digits == 4 && month->digits == 2 && (numbers[1].before == '-' || numbers[1].before == '/');
    return is_month && !found->has_clock ? days_of(year->value, month->value, 1) : (double)NAN;
}

/* With a short year, dots need two digits each, so that a version such as 1.2.10 is no date. */
static void read_each_order(kn_date *date, const kn_date_field *numbers, bool has_dots)
{
    bool is_padded = numbers[0].digits == 2 && numbers[1].digits == 2;
    int year = has_dots && !is_padded && numbers[2].digits == 2 ? 0 : year_of(numbers[2]);
    year = numbers[0].digits <= 2 && numbers[1].digits <= 2 ? year : 0;
    date->needs_order = true;
    date->has_dots = has_dots;
    date->days[KN_DMY] = days_of(year, numbers[1].value, numbers[0].value);
    date->days[KN_MDY] = days_of(year, numbers[0].value, numbers[1].value);
    date->days[KN_YMD] =
        days_of(is_padded && numbers[2].digits == 2 ? year_of(numbers[0]) : 0, numbers[1].value, numbers[2].value);
}

static kn_date same_in_each_order(kiln_svm_format kind, double days)
{
    return (kn_date){isnan(days) ? KILN_SVM_FORMAT_PLAIN : kind, false, false, {days, days, days}};
}

static kn_date date_of(const kn_date_parts *found)
{
    const kn_date_field *numbers = found->numbers;
    if (found->month || found->quarter || found->week)
        return same_in_each_order(KILN_SVM_FORMAT_DATE, days_by_name(found));
    if (found->count == 0)
        return same_in_each_order(KILN_SVM_FORMAT_TIME, found->has_clock ? 0 : (double)NAN);
    kn_date date = same_in_each_order(KILN_SVM_FORMAT_PLAIN, (double)NAN);
    char mark = numbers[1].before;
    if (found->count == 3 && (mark != numbers[2].before || (mark != '/' && mark != '-' && mark != '.')))
        return date;
    if (found->count < 3 || numbers[0].digits == 4)
        return same_in_each_order(KILN_SVM_FORMAT_DATE, days_by_numbers(found));
    read_each_order(&date, numbers, mark == '.');
    for (unsigned order = 0; order < KN_DATE_ORDERS; order++)
        date.kind = isnan(date.days[order]) ? date.kind : KILN_SVM_FORMAT_DATE;
    return date;
}

kn_date kn_date_read(const char *text)
{
    kn_date_parts found = {0};
    double days = (double)NAN;
    if (!strpbrk(text, "0123456789") || kn_scan_duration(&days, text) || !kn_scan_date(&found, text))
        return same_in_each_order(KILN_SVM_FORMAT_TIME, days);
    kn_date date = date_of(&found);
    for (unsigned order = 0; order < KN_DATE_ORDERS; order++)
        date.days[order] += found.seconds / KN_DAY_SECONDS;
    return date;
}

const char *kn_date_order_name(unsigned order)
{
    static const char *const names[KN_DATE_ORDERS] = {"day/month/year", "month/day/year", "year/month/day"};
    return names[order];
}

kiln_status kn_date_days(double *days, const char *text, kiln_svm_format format)
{
    kn_date date = kn_date_read(text);
    bool is_time = format == KILN_SVM_FORMAT_TIME;
    if (date.kind != (is_time ? KILN_SVM_FORMAT_TIME : KILN_SVM_FORMAT_DATE))
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s is not a %s, as the cells of this column must be", kn_quote(text).text,
                       is_time ? "time" : "date");
    if (format >= KILN_SVM_FORMAT_DATE_DMY) {
        unsigned order = (unsigned)(format - KILN_SVM_FORMAT_DATE_DMY);
        *days = date.days[order];
        return isnan(*days) ? KN_FAIL(KILN_ERR_BAD_FORMAT, "%s is not %s, as the dates of this column are",
                                      kn_quote(text).text, kn_date_order_name(order))
                            : KILN_OK;
    }
    double day_first = date.days[KN_DMY];
    double month_first = date.days[KN_MDY];
    *days = !isnan(day_first) ? day_first : !isnan(month_first) ? month_first : date.days[KN_YMD];
    if (!isnan(month_first) && month_first != *days && !date.has_dots)
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s may have its day or its month first", kn_quote(text).text);
    return KILN_OK;
}
