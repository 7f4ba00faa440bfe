/* Telling what a sheet's cell holds, and reading numbers as the locales write them. */
#include "svm/model/date.h"

#include "base/arith.h"
#include "base/number.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_BYTES = 100, /* the longest number that may have marks such as a currency sign */
    GROUP_DIGITS = 3
};

static const char *const missing_marks[] = {"",     "NA", "N/A",  "n/a", "NaN",  "nan",  "NULL",
                                            "null", "?",  "#N/A", "#NV", "#N/D", "#N/B", NULL};
static const char *const currencies[] = {"$", "\xE2\x82\xAC", "\xC2\xA3", "\xC2\xA5", NULL};
static const char *const minuses[] = {"-", "\xE2\x88\x92", NULL};
static const char *const spaces[] = {" ", "\xC2\xA0", "\xE2\x80\xAF", NULL};
static const char *const apostrophes[] = {"'", "\xE2\x80\x99", NULL};

/* Moves past one of the words, if the text starts with it. */
static bool take(const char **at, const char *const *words)
{
    for (; *words; words++) {
        if (strncmp(*at, *words, strlen(*words)) == 0) {
            *at += strlen(*words);
            return true;
        }
    }
    return false;
}

static bool take_byte(const char **at, char byte)
{
    bool found = **at == byte;
    *at += found;
    return found;
}

static size_t digits_at(const char *at)
{
    return strspn(at, "0123456789");
}

/* A number, rewritten in the form that kn_parse_double takes. */
typedef struct plain {
    char text[MOST_BYTES + KN_NUMBER_BYTES];
    size_t size;
    bool has_group_marks;
} plain;

static size_t copy_digits(plain *to, const char **at)
{
    size_t count = digits_at(*at);
    memcpy(to->text + to->size, *at, count);
    to->size += count;
    *at += count;
    return count;
}

static void copy_whole_part(plain *to, const char **at, char group_mark)
{
    bool may_group = **at != '0' && digits_at(*at) - 1 < GROUP_DIGITS;
    copy_digits(to, at);
    for (const char *next = *at; may_group; next = *at) {
        bool is_mark = take_byte(&next, group_mark);
        if (!(is_mark || take(&next, spaces) || take(&next, apostrophes)) || digits_at(next) != GROUP_DIGITS)
            break;
        to->has_group_marks |= is_mark;
        *at = next;
        copy_digits(to, at);
    }
}

static int64_t take_exponent(const char **at)
{
    if (**at != 'e' && **at != 'E')
        return 0;
    const char *end = *at + 1 + ((*at)[1] == '-' || (*at)[1] == '+');
    end += digits_at(end);
    int64_t exponent = 0;
    if (!kn_parse_integer(&exponent, *at + 1, end) || kn_magnitude(exponent) > INT16_MAX)
        return 0;
    *at = end;
    return exponent;
}

static double read_as(plain *number, const char *at, char decimal_mark)
{
    *number = (plain){.size = 0};
    bool has_brackets = take_byte(&at, '(');
    bool is_negative = !has_brackets && !take_byte(&at, '+') && take(&at, minuses);
    bool has_unit = take(&at, currencies);
    if (has_unit) {
        take(&at, spaces);
        is_negative = is_negative || (!has_brackets && take(&at, minuses));
    }
    copy_whole_part(number, &at, decimal_mark == '.' ? ',' : '.');
    if (take_byte(&at, decimal_mark)) {
        number->text[number->size++] = '.';
        copy_digits(number, &at);
    }
    int64_t exponent = take_exponent(&at);
    take(&at, spaces);
    if (!has_unit && !take(&at, currencies) && take_byte(&at, '%'))
        exponent -= 2;
    double value = 0;
    char *end = number->text + number->size;
    end += snprintf(end, sizeof number->text - number->size, "e%d", (int)exponent);
    if ((has_brackets && !take_byte(&at, ')')) || *at || !kn_parse_double(&value, number->text, end))
        return (double)NAN;
    return is_negative || has_brackets ? -value : value;
}

/* A spreadsheet's errors, such as #DIV/0! and #NAME?, have this form in every language. */
static bool is_missing_mark(const char *text)
{
    if (kn_is_digit(*text))
        return false;
    if (*text == '#' && strchr("!?", text[strlen(text) - 1]) && !strpbrk(text, " abcdefghijklmnopqrstuvwxyz"))
        return true;
    for (const char *const *mark = missing_marks; *mark; mark++)
        if (**mark == *text && strcmp(*mark, text) == 0)
            return true;
    return false;
}

bool kiln_svm_cell_is_missing(const char *text, kiln_svm_format format)
{
    if (!text || format == KILN_SVM_FORMAT_VERBATIM)
        return !text || !*text;
    return is_missing_mark(text) || (kn_format_has_days(format) && strcmp(text, "NaT") == 0);
}

/* A cell gives a clue to the decimal mark only if just one of the two makes it a number. */
static kiln_svm_cell read_both_ways(const char *text)
{
    plain numbers[2];
    kiln_svm_cell cell = kn_cell_of_kind(KILN_SVM_CELL_NUMBER);
    cell.with_point = read_as(&numbers[0], text, '.');
    cell.with_comma = read_as(&numbers[1], text, ',');
    bool needs_comma = isnan(cell.with_point);
    if (needs_comma && isnan(cell.with_comma))
        cell.kind = KILN_SVM_CELL_TEXT;
    else if (needs_comma || isnan(cell.with_comma))
        cell.clues = (needs_comma ? KILN_SVM_CLUE_DECIMAL_COMMA : KILN_SVM_CLUE_DECIMAL_POINT) |
                     (numbers[needs_comma].has_group_marks ? KILN_SVM_CLUE_GROUPED_DIGITS : 0U);
    return cell;
}

kiln_svm_cell kiln_svm_cell_read(const char *text)
{
    text = text ? text : "";
    size_t size = strlen(text);
    kiln_svm_cell cell = kn_cell_of_kind(KILN_SVM_CELL_NUMBER);
    /* Most cells are plain numbers, and those are in doubt only if three digits follow the point. */
    if (kn_parse_double(&cell.with_point, text, text + size)) {
        const char *point = memchr(text, '.', size);
        cell.with_comma = point ? (double)NAN : cell.with_point;
        cell.clues = point ? KILN_SVM_CLUE_DECIMAL_POINT : 0U;
        if (!point || text + size - point != 1 + GROUP_DIGITS)
            return cell;
    }
    if (is_missing_mark(text))
        return kn_cell_of_kind(KILN_SVM_CELL_MISSING);
    if (!strpbrk(text, "0123456789"))
        return kn_cell_of_kind(KILN_SVM_CELL_TEXT);
    if (size > MOST_BYTES)
        return kn_date_read(text);
    cell = read_both_ways(text);
    return cell.kind == KILN_SVM_CELL_NUMBER ? cell : kn_date_read(text);
}
