#include "svm/model/model_file.h"

#include "base/arith.h"
#include "base/number.h"
#include "base/utf8.h"
#include "svm/model/date.h"

#include <inttypes.h>
#include <string.h>

#define MAGIC "kiln_svm_model"

enum {
    VERSION = 2
};

static const char hex_digits[] = "0123456789ABCDEF";
static const char *const format_names[] = {"plain", "verbatim", "time", "date", "date-dmy", "date-mdy", "date-ymd"};

/* Any text is one word of ASCII, which no editor's encoding changes. */
static void print_text(kn_bytes *file, const char *text)
{
    kn_bytes_print(file, " \"");
    for (const unsigned char *at = (const void *)text; *at; at++) {
        if (*at > ' ' && *at <= '~' && !strchr("\"#%", *at))
            kn_bytes_append(file, at, 1);
        else
            kn_bytes_print(file, "%%%c%c", hex_digits[*at >> 4], hex_digits[*at & 15]);
    }
    kn_bytes_print(file, "\"");
}

static void print_column(kn_bytes *text, const kiln_svm_column *column)
{
    kn_bytes_print(text, "column %s", kn_role_name(column->role));
    print_text(text, column->name);
    if (kn_is_feature(column->role))
        kn_bytes_print(text, " %s", kn_number(column->usual).text);
    for (size_t i = 0; i < column->value_count; i++)
        print_text(text, column->values[i]);
    kn_bytes_print(text, "\n");
}

/* Prints the lines that version 2 adds after a column's own. `next` is the first spelling that is not yet printed. */
static void print_details(kn_bytes *text, const kn_schema *schema, size_t column, size_t *next)
{
    if (schema->columns[column].format != KILN_SVM_FORMAT_PLAIN)
        kn_bytes_print(text, "format %s\n", format_names[schema->columns[column].format]);
    size_t count = 0;
    const kn_spelling *spellings = kn_schema_spellings(schema, &count);
    for (; *next < count && spellings[*next].column == column; ++*next) {
        kn_bytes_print(text, "spelling %zu", spellings[*next].place);
        print_text(text, spellings[*next].text);
        kn_bytes_print(text, "\n");
    }
}

/* A model that needs nothing of version 2 is written as version 1, so that older applications can read it. */
static int version_for(const kn_schema *schema)
{
    bool has_details = schema->spellings.size > 0;
    for (size_t i = 0; i < schema->count; i++)
        has_details |= schema->columns[i].format != KILN_SVM_FORMAT_PLAIN;
    return has_details ? VERSION : 1;
}

kiln_status kn_model_file_print(kn_bytes *text, const kn_preamble *preamble, const kn_libsvm_model *model)
{
    if (preamble->schema.count == 0 && !preamble->scales)
        return kn_libsvm_model_print(text, model);
    kn_bytes_print(text, MAGIC " %d\n", version_for(&preamble->schema));
    for (size_t i = 0, spelling = 0; i < preamble->schema.count; i++) {
        size_t start = text->size;
        print_column(text, &preamble->schema.columns[i]);
        if (text->size - start > KN_MAX_LINE_BYTES)
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "save model: column %zu needs a line longer than the limit of %d MiB",
                           i + 1, KN_MAX_LINE_BYTES >> 20);
        print_details(text, &preamble->schema, i, &spelling);
    }
    if (preamble->scales)
        kn_libsvm_range_print(text, &preamble->range);
    kn_bytes_print(text, "libsvm\n");
    return kn_libsvm_model_print(text, model);
}

/* Appends it, with a NUL. */
static kiln_status scan_text(kn_bytes *texts, const kn_scanner *scanner, kn_word word)
{
    if (word.end - word.start < 2 || *word.start != '"' || word.end[-1] != '"')
        return KN_SCAN_FAIL(scanner, word, "is not a name in quotes");
    size_t start = texts->size;
    for (const char *at = word.start + 1; at < word.end - 1; at++) {
        char byte = *at;
        if (byte == '%') {
            const char *high = strchr(hex_digits, *++at);
            const char *low = high ? strchr(hex_digits, *++at) : NULL;
            if (!low || (high == hex_digits && low == hex_digits))
                return KN_SCAN_FAIL(scanner, word, "has a %% without a byte from 01 to FF after it");
            byte = (char)((high - hex_digits) << 4 | (low - hex_digits));
        }
        kn_bytes_append(texts, &byte, 1);
    }
    kn_bytes_append(texts, "", 1);
    KILN_TRY(kn_bytes_status(texts));
    return kn_utf8_is_valid(texts->data + start, texts->size - start) ? KILN_OK
                                                                      : KN_SCAN_FAIL(scanner, word, "is not UTF-8");
}

static kiln_status scan_values(kiln_svm_column *column, kn_scanner *scanner, kn_bytes *texts)
{
    size_t count = 0;
    bool takes_values = column->role == KILN_SVM_ROLE_TEXT || column->role == KILN_SVM_ROLE_LABEL;
    texts->size = 0;
    size_t previous = 0;
    for (kn_word word; kn_scanner_next_word(scanner, &word); count++) {
        if (!takes_values || count == KN_MAX_CATEGORIES)
            return KN_SCAN_FAIL(scanner, word, "is one word too many for this column");
        size_t start = texts->size;
        KILN_TRY(scan_text(texts, scanner, word));
        if (count > 0 && strcmp(texts->data + previous, texts->data + start) >= 0)
            return KN_SCAN_FAIL(scanner, word, "is out of order; a column's values must ascend");
        previous = start;
    }
    const char **values = NULL;
    KILN_TRY(KN_NEW(values, count));
    for (size_t i = 0; i < count; i++)
        values[i] = i == 0 ? texts->data : strchr(values[i - 1], '\0') + 1;
    kiln_status status = kn_column_set_values(column, values, count);
    free(values);
    return status;
}

static kiln_status scan_column(kn_schema *schema, kn_scanner *scanner, kn_bytes *texts)
{
    kn_word word;
    kn_scanner_next_word(scanner, &word);
    kiln_svm_role role = KILN_SVM_ROLE_NUMBER;
    while (kn_role_name(role) && !kn_word_is(word, kn_role_name(role)))
        role++;
    if (!kn_role_name(role))
        return KN_SCAN_FAIL(scanner, word, "is not a column's role");
    bool is_single = role == KILN_SVM_ROLE_LABEL || role == KILN_SVM_ROLE_ID;
    if (schema->count == KN_MAX_COLUMNS || (is_single && kn_schema_find(schema, role)))
        return KN_SCAN_FAIL(scanner, word, "is one such column too many");
    kn_scanner_next_word(scanner, &word);
    texts->size = 0;
    KILN_TRY(scan_text(texts, scanner, word));
    KILN_TRY(kn_schema_add(schema, texts->data, role));
    kiln_svm_column *column = &schema->columns[schema->count - 1];
    if (kn_is_feature(role)) {
        kn_scanner_next_word(scanner, &word);
        KILN_TRY(kn_scan_number(scanner, &column->usual, word, "a column's usual value"));
    }
    KILN_TRY(scan_values(column, scanner, texts));
    double place = column->usual;
    if (role == KILN_SVM_ROLE_TEXT && !(place >= 0 && place < (double)column->value_count && place == (int)place))
        return KN_SCAN_FAIL(scanner, word, "is not the place of one of the column's values");
    return KILN_OK;
}

/* Moves past the next line's first word if that is the one given. */
static bool take_key(kn_scanner *scanner, const char *key)
{
    kn_scanner ahead = *scanner;
    kn_word word;
    bool found = kn_scanner_next_line(&ahead) && kn_scanner_next_word(&ahead, &word) && kn_word_is(word, key);
    *scanner = found ? ahead : *scanner;
    return found;
}

static kiln_status scan_format(kiln_svm_column *column, kn_scanner *scanner)
{
    kn_word word;
    kn_scanner_next_word(scanner, &word);
    size_t format = 0;
    while (format < KN_COUNT_OF(format_names) && !kn_word_is(word, format_names[format]))
        format++;
    if (format == KN_COUNT_OF(format_names) ||
        (column->value_count > 0 ? kn_format_has_days((kiln_svm_format)format) : format == KILN_SVM_FORMAT_VERBATIM))
        return KN_SCAN_FAIL(scanner, word, "is not a format that this column can have");
    column->format = (kiln_svm_format)format;
    return KILN_OK;
}

static kiln_status scan_details(kn_schema *schema, kn_scanner *scanner, kn_bytes *texts)
{
    kiln_svm_column *column = &schema->columns[schema->count - 1];
    if (take_key(scanner, "format"))
        KILN_TRY(scan_format(column, scanner));
    while (column->role == KILN_SVM_ROLE_TEXT && take_key(scanner, "spelling")) {
        kn_word word;
        int64_t place = 0;
        kn_scanner_next_word(scanner, &word);
        KILN_TRY(kn_scan_integer(scanner, &place, word, "a category's place", 0, (int64_t)column->value_count));
        kn_scanner_next_word(scanner, &word);
        texts->size = 0;
        KILN_TRY(scan_text(texts, scanner, word));
        KILN_TRY(kn_schema_add_spelling(schema, (size_t)place, texts->data));
    }
    return KILN_OK;
}

static kiln_status scan_preamble(kn_preamble *preamble, kn_scanner *scanner, kn_bytes *texts)
{
    kn_word word;
    int64_t version = 0;
    kn_scanner_next_word(scanner, &word);
    KILN_TRY(kn_scan_integer(scanner, &version, word, "the version", 1, INT32_MAX));
    if (version > VERSION)
        return KN_FAIL(KILN_ERR_UNSUPPORTED,
                       "%s is a model of version %" PRId64 ", and this Kiln reads up to version %d", scanner->name,
                       version, VERSION);
    while (take_key(scanner, "column")) {
        KILN_TRY(scan_column(&preamble->schema, scanner, texts));
        KILN_TRY(scan_details(&preamble->schema, scanner, texts));
    }
    kn_schema_finish(&preamble->schema);
    if (take_key(scanner, "libsvm"))
        return KILN_OK;
    preamble->scales = true;
    KILN_TRY(kn_libsvm_range_scan(&preamble->range, scanner, "libsvm"));
    if (preamble->range.scales_labels)
        return KN_SCAN_FAIL(scanner, kn_scanner_here(scanner), "a model cannot scale its labels");
    return KILN_OK;
}

static kiln_status check_class_names(const kn_schema *schema, const kn_libsvm_model *model, const char *name)
{
    const kiln_svm_column *column = kn_schema_find(schema, KILN_SVM_ROLE_LABEL);
    for (size_t i = 0; column && column->value_count > 0 && i < model->classes; i++)
        if (!model->labels || !kn_schema_class_name(schema, model->labels[i]))
            return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s: the names of its classes do not match its labels", name);
    return KILN_OK;
}

kiln_status kn_model_file_parse(kn_preamble *preamble, kn_libsvm_model *model, kn_bytes *text, const char *name)
{
    *preamble = (kn_preamble){0};
    *model = (kn_libsvm_model){0};
    kn_scanner scanner;
    KILN_TRY(kn_scanner_init(&scanner, text, name));
    kn_bytes texts = {0};
    kiln_status status = take_key(&scanner, MAGIC) ? scan_preamble(preamble, &scanner, &texts) : KILN_OK;
    free(texts.data);
    KILN_TRY(status);
    KILN_TRY(kn_libsvm_model_scan(model, &scanner));
    return check_class_names(&preamble->schema, model, name);
}

void kn_preamble_release(kn_preamble *preamble)
{
    kn_schema_release(&preamble->schema);
    kn_libsvm_range_release(&preamble->range);
    preamble->scales = false;
}
