/* The preamble of a self-contained model, which holds its columns and its scaling. */
#include "svm/model/model.h"

#include "base/arith.h"
#include "base/number.h"
#include "base/utf8.h"

#include <inttypes.h>
#include <string.h>

#define MAGIC "kiln_svm_model"

enum {
    VERSION = 2
};

static const char hex_digits[] = "0123456789ABCDEF";
static const char *const role_names[] = {"number", "text", "label", "id", "ignored"};
static const char *const format_names[] = {"plain", "verbatim", "time", "date", "date-dmy", "date-mdy", "date-ymd"};

/* Percent-encoding makes any text one word of ASCII, which no editor's encoding changes. */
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
    kn_bytes_print(text, "column %s", role_names[column->role]);
    print_text(text, column->name);
    if (kn_is_feature(column->role))
        kn_bytes_print(text, " %s", kn_number(column->usual).text);
    for (size_t i = 0; i < column->value_count; i++)
        print_text(text, column->values[i]);
    kn_bytes_print(text, "\n");
}

/* Prints the lines that version 2 adds after a column's own. */
static void print_details(kn_bytes *text, const kn_column *column)
{
    if (column->info.format != KILN_SVM_FORMAT_PLAIN)
        kn_bytes_print(text, "format %s\n", format_names[column->info.format]);
    for (size_t i = 0; i < column->spelling_count; i++) {
        kn_bytes_print(text, "spelling %zu", column->spellings[i].value);
        print_text(text, column->spellings[i].text);
        kn_bytes_print(text, "\n");
    }
}

/* A model that needs nothing of version 2 is written as version 1, so that older applications can read it. */
static int version_for(const kn_preamble *preamble)
{
    for (size_t i = 0; i < kn_column_count(preamble); i++)
        if (kn_column_at(preamble, i)->spelling_count > 0 ||
            kn_column_at(preamble, i)->info.format != KILN_SVM_FORMAT_PLAIN)
            return VERSION;
    return 1;
}

kiln_status kn_model_file_print(kn_bytes *text, const kn_preamble *preamble, const kn_libsvm_model *model)
{
    if (kn_column_count(preamble) == 0 && !preamble->scales)
        return kn_libsvm_model_print(text, model);
    kn_bytes_print(text, MAGIC " %d\n", version_for(preamble));
    for (size_t i = 0; i < kn_column_count(preamble); i++) {
        size_t start = text->size;
        print_column(text, &kn_column_at(preamble, i)->info);
        if (text->size - start > KN_MAX_LINE_BYTES)
            return KN_FAIL(KILN_ERR_UNSUPPORTED, "save model: column %zu needs a line longer than the limit of %d MiB",
                           i + 1, KN_MAX_LINE_BYTES >> 20);
        print_details(text, kn_column_at(preamble, i));
    }
    if (preamble->scales)
        kn_scaling_print(text, &preamble->scaling);
    kn_bytes_print(text, "libsvm\n");
    return kn_libsvm_model_print(text, model);
}

/* Decodes a word that print_text wrote, and appends it with a NUL. */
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

/* A column while it is being read. Its texts may still move, so it points to them only at the end. */
typedef struct draft {
    kiln_svm_column_params column;
    kn_bytes texts;     /* the name, the values and then the spellings, each with its NUL */
    kn_bytes spellings; /* of kiln_svm_spelling */
} draft;

static kiln_status scan_values(draft *read, kn_scanner *scanner)
{
    kiln_svm_column_params *column = &read->column;
    bool takes_values = column->role == KILN_SVM_ROLE_TEXT || column->role == KILN_SVM_ROLE_LABEL;
    size_t previous = 0;
    for (kn_word word; kn_scanner_next_word(scanner, &word); column->value_count++) {
        if (!takes_values || column->value_count == KILN_SVM_MAX_CATEGORIES)
            return KN_SCAN_FAIL(scanner, word, "is one word too many for this column");
        size_t start = read->texts.size;
        KILN_TRY(scan_text(&read->texts, scanner, word));
        if (column->value_count > 0 && strcmp(read->texts.data + previous, read->texts.data + start) >= 0)
            return KN_SCAN_FAIL(scanner, word, "is out of order; a column's values must ascend");
        previous = start;
    }
    return KILN_OK;
}

static kiln_status scan_column(draft *read, kn_scanner *scanner, const kn_preamble *preamble)
{
    kiln_svm_column_params *column = &read->column;
    kn_word word;
    kn_scanner_next_word(scanner, &word);
    column->role = (kiln_svm_role)kn_word_index(word, role_names, KN_COUNT_OF(role_names));
    if (column->role > KILN_SVM_ROLE_IGNORED)
        return KN_SCAN_FAIL(scanner, word, "is not a column's role");
    if (!kn_has_room_for_column(preamble, column->role))
        return KN_SCAN_FAIL(scanner, word, "is one such column too many");
    kn_scanner_next_word(scanner, &word);
    KILN_TRY(scan_text(&read->texts, scanner, word));
    if (kn_is_feature(column->role)) {
        kn_scanner_next_word(scanner, &word);
        KILN_TRY(kn_scan_number(scanner, &column->usual, word, "a column's usual value"));
    }
    KILN_TRY(scan_values(read, scanner));
    return kn_usual_value_fits(column) ? KILN_OK
                                       : KN_SCAN_FAIL(scanner, word, "is not the place of one of the column's values");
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

static kiln_status scan_details(draft *read, kn_scanner *scanner)
{
    kiln_svm_column_params *column = &read->column;
    kn_word word;
    if (take_key(scanner, "format")) {
        kn_scanner_next_word(scanner, &word);
        column->format = (kiln_svm_format)kn_word_index(word, format_names, KN_COUNT_OF(format_names));
        if (!kn_format_fits(column))
            return KN_SCAN_FAIL(scanner, word, "is not a format that this column can have");
    }
    for (; column->role == KILN_SVM_ROLE_TEXT && take_key(scanner, "spelling"); column->spelling_count++) {
        int64_t value = 0;
        kn_scanner_next_word(scanner, &word);
        KILN_TRY(kn_scan_integer(scanner, &value, word, "a category's place", 0, (int64_t)column->value_count));
        kn_scanner_next_word(scanner, &word);
        KILN_TRY(scan_text(&read->texts, scanner, word));
        kn_bytes_append(&read->spellings, &(kiln_svm_spelling){NULL, (size_t)value}, sizeof(kiln_svm_spelling));
    }
    return kn_bytes_status(&read->spellings);
}

static kiln_status add_draft(kn_preamble *preamble, draft *read)
{
    kiln_svm_column_params *column = &read->column;
    kiln_svm_spelling *spellings = (void *)read->spellings.data;
    const char **values = NULL;
    KILN_TRY(KN_NEW(values, column->value_count));
    const char *text = column->name = read->texts.data;
    for (size_t i = 0; i < column->value_count; i++)
        values[i] = text += strlen(text) + 1;
    for (size_t i = 0; i < column->spelling_count; i++)
        spellings[i].text = text += strlen(text) + 1;
    column->values = values;
    column->spellings = spellings;
    kiln_status status = kn_preamble_add_column(preamble, column);
    free(values);
    return status;
}

static kiln_status scan_preamble(kn_preamble *preamble, kn_scanner *scanner, draft *read)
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
        read->column = (kiln_svm_column_params)KILN_SVM_COLUMN_PARAMS_INIT;
        read->texts.size = read->spellings.size = 0;
        KILN_TRY(scan_column(read, scanner, preamble));
        KILN_TRY(scan_details(read, scanner));
        KILN_TRY(add_draft(preamble, read));
    }
    if (take_key(scanner, "libsvm"))
        return KILN_OK;
    preamble->scales = true;
    KILN_TRY(kn_scaling_scan(&preamble->scaling, scanner, "libsvm"));
    if (preamble->scaling.info.scales_labels)
        return KN_SCAN_FAIL(scanner, kn_scanner_here(scanner), "a model cannot scale its labels");
    return KILN_OK;
}

kiln_status kn_model_file_parse(kn_preamble *preamble, kn_libsvm_model *model, kn_bytes *text, const char *name)
{
    *preamble = (kn_preamble){0};
    *model = (kn_libsvm_model){0};
    kn_scanner scanner;
    KILN_TRY(kn_scanner_init(&scanner, text, name));
    draft read = {0};
    kiln_status status = take_key(&scanner, MAGIC) ? scan_preamble(preamble, &scanner, &read) : KILN_OK;
    free(read.texts.data);
    free(read.spellings.data);
    KILN_TRY(status);
    KILN_TRY(kn_libsvm_model_scan(model, &scanner));
    const kiln_svm_column *label = kn_find_column(preamble, KILN_SVM_ROLE_LABEL);
    if (label && !kn_class_names_fit(label->value_count, model))
        return KN_FAIL(KILN_ERR_BAD_FORMAT, "%s: the names of its classes do not match its labels", name);
    return KILN_OK;
}
