#include "svm/model/date_scan.h"

#include "base/arith.h"
#include "base/number.h"
#include "formats/csv.h"

enum {
    LEAST_LETTERS = 3, /* of a shortened name */
    MOST_LETTERS = 12
};

/* Each list has a space before every word. The months are in English, German, French, Spanish, Italian, Portuguese and
 * Dutch, less those that another starts with. */
static const char *const month_names[KN_MONTHS] = {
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

/* Takes the letters there, with those of ASCII in lower case. The rest of too long a word is left. */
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

static kn_date_field take_digits(const char **at, size_t most)
{
    kn_date_field taken = {0};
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
    kn_date_field taken = take_digits(&next, 2);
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
static bool take_clock(kn_date_parts *found, const char **from, bool follows_t)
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
    /* 9:00-10:00 is a span, and no time with a zone. */
    if (found->count > 0 || has_seconds)
        found->seconds -= take_zone(&at);
    found->has_clock = true;
    *from = at;
    return true;
}

static bool take_number(kn_date_parts *found, const char **at, char before)
{
    if (found->count == KN_COUNT_OF(found->numbers))
        return false;
    kn_date_field *number = &found->numbers[found->count++];
    *number = take_digits(at, KN_DATE_DIGITS);
    number->before = before;
    const char *next = *at;
    word ending = take_word(&next);
    if (is_word(ending, "st") || is_word(ending, "nd") || is_word(ending, "rd") || is_word(ending, "th"))
        *at = next;
    return !kn_is_digit(**at);
}

static bool take_name(kn_date_parts *found, const char **at)
{
    word name = take_word(at);
    if (is_word(name, "t"))
        return found->count > 0 && kn_is_digit(**at) && take_clock(found, at, true);
    if (is_word(name, "q") || is_word(name, "w")) {
        int *number = *name.text == 'q' ? &found->quarter : &found->week;
        return *number == 0 && (*number = take_digits(at, 2).value) > 0;
    }
    for (int i = 0; found->month == 0 && i < KN_MONTHS; i++)
        if (starts_one_of(name, month_names[i]))
            return (found->month = i + 1) > 0;
    return starts_one_of(name, weekday_names) || is_word(name, "at") || is_word(name, "of") || is_word(name, "de");
}

bool kn_scan_date(kn_date_parts *found, const char *text)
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

bool kn_scan_duration(double *days, const char *at)
{
    bool is_negative = *at == '-';
    at += is_negative;
    kn_date_field count = take_digits(&at, KN_DATE_DIGITS);
    at = past_spaces(at);
    word unit = take_word(&at);
    if (count.digits == 0 || !(is_word(unit, "days") || is_word(unit, "day")))
        return false;
    at += strspn(at, " ,+");
    kn_date_parts clock = {0};
    if (*at && !(kn_is_digit(*at) && take_clock(&clock, &at, false) && !*at))
        return false;
    *days = (is_negative ? -count.value : count.value) + clock.seconds / KN_DAY_SECONDS;
    return true;
}
