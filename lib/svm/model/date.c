#include "svm/model/date.h"

#include "base/arith.h"
#include "base/number.h"
#include "base/utf8.h"

#include <string.h>

enum {
    MONTHS = 12,
    DAY_SECONDS = 24 * 60 * 60,
    DATE_DIGITS = 8,   /* No number in a date has more than 20240131 does. */
    LEAST_LETTERS = 3, /* of a shortened name */
    MOST_LETTERS = 12,
    DAYS_BEFORE_1970 = 719162, /* from 0001-01-01 */
    FIRST_SHORT_YEAR = 1950    /* A year of two digits lies in the century from here. */
};

/* These index kiln_svm_cell.days. Order i is the format KILN_SVM_FORMAT_DATE_DMY + i. */
enum {
    DMY,
    MDY,
    YMD,
    ORDERS
};

typedef struct date_field {
    int value;
    size_t digits;
    char before; /* the first of the marks that separate it from the part before it */
} date_field;

/* The numbers, the names and the clock in the text of a date, before they are given a meaning. */
typedef struct date_parts {
    date_field numbers[3];
    size_t count;
    int month;   /* from 1, if the text names it */
    int quarter; /* from 1 */
    int week;    /* from 1 */
    bool has_clock;
    double seconds; /* from midnight in UTC */
} date_parts;

/* Each list has a space before every word. The months are in English, German, French, Spanish, Italian, Portuguese and
 * Dutch, without the names that are a prefix of another. */
static const char *const month_names[MONTHS] = {
    " january janvier enero gennaio janeiro januari",
    " february f\xC3\xA9vrier febrero febbraio fevereiro februari",
    " march m\xC3\xA4rz mrz mars marzo mar\xC3\xA7o maart mrt",
    " aprile avril abril",
    " mayo maio maggio mei",
    " june juin junio giugno junho",
    " july juillet julio luglio julho",
    " augustus ao\xC3\xBBt agosto",
    " september septembre septiembre settembre setembro",
    " october oktober octobre octubre ottobre outubro",
    " november novembre noviembre novembro",
    " december dezember d\xC3\xA9\x63\x65mbre diciembre dicembre dezembro",
};
static const char weekday_names[] = " monday tuesday wednesday thursday friday saturday sunday";

static const struct {
    const char *name;
    int hours;
} zones[] = {{"z", 0},    {"utc", 0},  {"gmt", 0},  {"bst", 1},  {"cet", 1},  {"cest", 2},
             {"eet", 2},  {"eest", 3}, {"jst", 9},  {"est", -5}, {"edt", -4}, {"cst", -6},
             {"cdt", -5}, {"mst", -7}, {"mdt", -6}, {"pst", -8}, {"pdt", -7}};

typedef struct word {
    char text[MOST_LETTERS + 1];
} word;

/* Takes the letters there, with those of ASCII in lower case. It leaves the rest of a word that is too long. */
static word take_word(const char **at)
{
    word taken = {{0}};
    for (size_t i = 0; i < MOST_LETTERS; i++, ++*at) {
        char letter = kn_lower_ascii(**at);
        if (!(letter >= 'a' && letter <= 'z') && (unsigned char)letter != 0xC3 &&
            !(letter && i > 0 && (*at)[-1] == '\xC3'))
            break;
        taken.text[i] = letter;
    }
    return taken;
}

static bool is_word(word given, const char *text)
{
    return strcmp(given.text, text) == 0;
}

static bool starts_one_of(word given, const char *list)
{
    size_t size = strlen(given.text);
    for (; size >= LEAST_LETTERS && list; list = strchr(list + 1, ' '))
        if (strncmp(list + 1, given.text, size) == 0)
            return true;
    return false;
}

/* Newer systems put a no-break space before AM and PM. */
static const char *past_spaces(const char *at)
{
    at += strspn(at, " ");
    return at + (strncmp(at, "\xE2\x80\xAF", 3) == 0 ? 3 : strncmp(at, "\xC2\xA0", 2) == 0 ? 2 : 0);
}

static date_field take_digits(const char **at, size_t most)
{
    date_field taken = {0};
    for (; taken.digits < most && kn_is_digit(**at); taken.digits++)
        taken.value = 10 * taken.value + *(*at)++ - '0';
    return taken;
}

/* Takes minutes or seconds, if two digits follow the mark. A mark of 0 is none. */
static bool take_sixtieths(int *value, const char **at, char mark)
{
    if (mark && **at != mark)
        return false;
    const char *next = *at + (mark != 0);
    date_field taken = take_digits(&next, 2);
    if (taken.digits < 2 || taken.value > 60) /* 60 is a leap second */
        return false;
    *value = taken.value;
    *at = next;
    return true;
}

static double take_fraction(const char **at)
{
    if ((**at != '.' && **at != ',') || !kn_is_digit((*at)[1]))
        return 0;
    double fraction = 0;
    double unit = 1;
    for (++*at; kn_is_digit(**at); ++*at)
        fraction += (**at - '0') * (unit /= 10);
    return fraction;
}

/* Gives the hours that AM or PM adds to those of a clock, or -1 if neither is there. */
static int take_half_of_day(const char **at)
{
    const char *next = past_spaces(*at);
    char first = kn_lower_ascii(*next);
    if (first != 'a' && first != 'p')
        return -1;
    next += 1 + (next[1] == '.');
    if (!is_word(take_word(&next), "m"))
        return -1;
    *at = next + (*next == '.');
    return first == 'p' ? 12 : 0;
}

/* Gives the seconds by which the zone there is ahead of UTC, or 0 if there is none. */
static int take_zone(const char **at)
{
    int hours = 0;
    const char *next = past_spaces(*at);
    word name = take_word(&next);
    for (size_t i = 0; i < KN_COUNT_OF(zones); i++) {
        if (is_word(name, zones[i].name)) {
            hours = zones[i].hours;
            *at = next;
        }
    }
    next = past_spaces(*at);
    if ((*next != '+' && *next != '-') || !kn_is_digit(next[1]))
        return 3600 * hours;
    int sign = *next++ == '-' ? -1 : 1;
    hours = take_digits(&next, 2).value;
    int minutes = 0;
    take_sixtieths(&minutes, &next, *next == ':' ? ':' : 0);
    *at = next;
    return sign * 60 * (60 * hours + minutes);
}

/* Hours alone need AM or PM, or the T of ISO 8601, which also allows a clock without colons. */
static bool take_clock(date_parts *found, const char **from, bool follows_t)
{
    const char *at = *from;
    char mark = follows_t && strspn(at, "0123456789") > 2 ? 0 : ':';
    int hours = take_digits(&at, mark ? 4 : 2).value;
    int minutes = 0;
    int seconds = 0;
    bool has_minutes = take_sixtieths(&minutes, &at, mark);
    bool has_seconds = has_minutes && take_sixtieths(&seconds, &at, mark);
    const char *whole_end = at;
    double fraction = has_minutes ? take_fraction(&at) : 0;
    /* Excel shows 12:30.5 for minutes and seconds. */
    double unit = !has_seconds && at > whole_end ? 1 : 60;
    int half = take_half_of_day(&at);
    if (found->has_clock || minutes == 60 || (half >= 0 && hours > 12) || !(has_minutes || half >= 0 || follows_t))
        return false;
    hours = half >= 0 ? hours % 12 + half : hours;
    found->seconds = (60 * hours + minutes) * unit + seconds + fraction;
    /* 9:00-10:00 is a span of time, and not a time with a zone. */
    if (found->count > 0 || has_seconds)
        found->seconds -= take_zone(&at);
    found->has_clock = true;
    *from = at;
    return true;
}

static bool take_number(date_parts *found, const char **at, char before)
{
    if (found->count == KN_COUNT_OF(found->numbers))
        return false;
    date_field *number = &found->numbers[found->count++];
    *number = take_digits(at, DATE_DIGITS);
    number->before = before;
    const char *next = *at;
    word ending = take_word(&next);
    if (is_word(ending, "st") || is_word(ending, "nd") || is_word(ending, "rd") || is_word(ending, "th"))
        *at = next;
    return !kn_is_digit(**at);
}

static bool take_name(date_parts *found, const char **at)
{
    word name = take_word(at);
    if (is_word(name, "t"))
        return found->count > 0 && kn_is_digit(**at) && take_clock(found, at, true);
    if (is_word(name, "q") || is_word(name, "w")) {
        int *number = *name.text == 'q' ? &found->quarter : &found->week;
        return *number == 0 && (*number = take_digits(at, 2).value) > 0;
    }
    for (int i = 0; found->month == 0 && i < MONTHS; i++)
        if (starts_one_of(name, month_names[i]))
            return (found->month = i + 1) > 0;
    return starts_one_of(name, weekday_names) || is_word(name, "at") || is_word(name, "of") || is_word(name, "de");
}

/* Gives false if the text has anything that no date has. */
static bool scan_date(date_parts *found, const char *text)
{
    char mark = 0;
    for (const char *at = text; *at;) {
        if (kn_is_digit(*at) ? !take_clock(found, &at, false) && !take_number(found, &at, mark)
                             : !take_name(found, &at))
            return false;
        mark = *at;
        at = past_spaces(at + strspn(at, " ,./-"));
    }
    return true;
}

/* pandas writes a duration as "3 days 04:05:06" or "-1 days +23:00:00", and Python as "3 days, 4:05:06". */
static bool scan_duration(double *days, const char *at)
{
    bool is_negative = *at == '-';
    at += is_negative;
    date_field count = take_digits(&at, DATE_DIGITS);
    at = past_spaces(at);
    word unit = take_word(&at);
    if (count.digits == 0 || !(is_word(unit, "days") || is_word(unit, "day")))
        return false;
    at += strspn(at, " ,+");
    date_parts clock = {0};
    if (*at && !(kn_is_digit(*at) && take_clock(&clock, &at, false) && !*at))
        return false;
    *days = (is_negative ? -count.value : count.value) + clock.seconds / DAY_SECONDS;
    return true;
}

static int year_of(date_field number)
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
    if (year < 1 || month < 1 || month > MONTHS || day < 1 ||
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
static double days_by_name(const date_parts *found)
{
    const date_field *numbers = found->numbers;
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
static double days_by_numbers(const date_parts *found)
{
    const date_field *numbers = found->numbers;
    if (found->count == 1 && numbers[0].digits == DATE_DIGITS && found->has_clock)
        return days_of(numbers[0].value / 10000, numbers[0].value / 100 % 100, numbers[0].value % 100);
    if (found->count == 3)
        return days_of(numbers[0].value, numbers[1].digits <= 2 ? numbers[1].value : 0,
                       numbers[2].digits <= 2 ? numbers[2].value : 0);
    const date_field *year = &numbers[numbers[0].digits != 4];
    const date_field *month = &numbers[numbers[0].digits == 4];
    bool is_month = year->digits == 4 && month->digits == 2 && (numbers[1].before == '-' || numbers[1].before == '/');
    return is_month && !found->has_clock ? days_of(year->value, month->value, 1) : (double)NAN;
}

/* With a short year, dots need two digits each, so that a version such as 1.2.10 is no date. */
static void read_each_order(kiln_svm_cell *date, const date_field *numbers, bool has_dots)
{
    bool is_padded = numbers[0].digits == 2 && numbers[1].digits == 2;
    int year = has_dots && !is_padded && numbers[2].digits == 2 ? 0 : year_of(numbers[2]);
    year = numbers[0].digits <= 2 && numbers[1].digits <= 2 ? year : 0;
    date->days[DMY] = days_of(year, numbers[1].value, numbers[0].value);
    date->days[MDY] = days_of(year, numbers[0].value, numbers[1].value);
    date->days[YMD] =
        days_of(is_padded && numbers[2].digits == 2 ? year_of(numbers[0]) : 0, numbers[1].value, numbers[2].value);
}

static kiln_svm_cell same_in_each_order(kiln_svm_cell_kind kind, double days)
{
    kiln_svm_cell cell = kn_cell_of_kind(isnan(days) ? KILN_SVM_CELL_TEXT : kind);
    cell.days[DMY] = cell.days[MDY] = cell.days[YMD] = days;
    return cell;
}

static kiln_svm_cell date_of(const date_parts *found)
{
    const date_field *numbers = found->numbers;
    if (found->month || found->quarter || found->week)
        return same_in_each_order(KILN_SVM_CELL_DATE, days_by_name(found));
    if (found->count == 0)
        return same_in_each_order(KILN_SVM_CELL_TIME, found->has_clock ? 0 : (double)NAN);
    kiln_svm_cell date = kn_cell_of_kind(KILN_SVM_CELL_TEXT);
    char mark = numbers[1].before;
    if (found->count == 3 && (mark != numbers[2].before || (mark != '/' && mark != '-' && mark != '.')))
        return date;
    if (found->count < 3 || numbers[0].digits == 4)
        return same_in_each_order(KILN_SVM_CELL_DATE, days_by_numbers(found));
    read_each_order(&date, numbers, mark == '.');
    if (isnan(date.days[DMY]) && isnan(date.days[MDY]) && isnan(date.days[YMD]))
        return date;
    date.kind = KILN_SVM_CELL_DATE;
    date.clues = KILN_SVM_CLUE_NEEDS_ORDER | (mark == '.' ? KILN_SVM_CLUE_DOTTED_DATE : 0U);
    return date;
}

kiln_svm_cell kn_date_read(const char *text)
{
    date_parts found = {0};
    double days = (double)NAN;
    if (scan_duration(&days, text) || !scan_date(&found, text))
        return same_in_each_order(KILN_SVM_CELL_TIME, days);
    kiln_svm_cell date = date_of(&found);
    for (unsigned order = 0; order < ORDERS; order++)
        date.days[order] += found.seconds / DAY_SECONDS;
    return date;
}

kiln_status kiln_svm_cell_days(double *days, const char *text, kiln_svm_format format)
{
    static const char *const order_names[ORDERS] = {"day/month/year", "month/day/year", "year/month/day"};
    KN_REQUIRE("read cell", days);
    if (!kn_format_has_days(format) || format > KILN_SVM_FORMAT_DATE_YMD)
        return KN_INVALID("read cell: format %d is not one of dates or times", (int)format);
    text = text ? text : "";
    kiln_svm_cell date = kn_date_read(text);
    bool is_time = format == KILN_SVM_FORMAT_TIME;
    if (date.kind != (is_time ? KILN_SVM_CELL_TIME : KILN_SVM_CELL_DATE))
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s is not a %s, as the cells of this column must be", kn_quote(text).text,
                       is_time ? "time" : "date");
    if (format >= KILN_SVM_FORMAT_DATE_DMY) {
        unsigned order = (unsigned)(format - KILN_SVM_FORMAT_DATE_DMY);
        *days = date.days[order];
        return isnan(*days) ? KN_FAIL(KILN_ERR_BAD_FORMAT, "%s is not %s, as the dates of this column are",
                                      kn_quote(text).text, order_names[order])
                            : KILN_OK;
    }
    double day_first = date.days[DMY];
    double month_first = date.days[MDY];
    *days = !isnan(day_first) ? day_first : !isnan(month_first) ? month_first : date.days[YMD];
    if (!isnan(month_first) && month_first != *days && !(date.clues & KILN_SVM_CLUE_DOTTED_DATE))
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s may have its day or its month first", kn_quote(text).text);
    return KILN_OK;
}
