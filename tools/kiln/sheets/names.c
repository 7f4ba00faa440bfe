/* Matching names in any Unicode form and case, with utf8proc. */
#include "schema.h"

#include "base/arith.h"
#include "base/utf8.h"

#include <string.h>
#include <utf8proc.h>

typedef struct entry {
    char *folded;
    char *normal;
    size_t index;
} entry;

/* An argument of the program need not be UTF-8, and is then left as it is. */
static kiln_status map_text(char **mapped, const char *text, unsigned options)
{
    utf8proc_uint8_t *result = NULL;
    utf8proc_ssize_t size = utf8proc_map((const void *)text, 0, &result,
                                         (utf8proc_option_t)(options | UTF8PROC_NULLTERM | UTF8PROC_STABLE));
    *mapped = size >= 0 ? (char *)result : size == UTF8PROC_ERROR_INVALIDUTF8 ? kn_format("%s", text) : NULL;
    return *mapped ? KILN_OK : KN_FAIL(KILN_ERR_OUT_OF_MEMORY, "out of memory for the name %s", kn_quote(text).text);
}

kiln_status cli_normalize(char **normal, const char *text)
{
    return map_text(normal, text, UTF8PROC_COMPOSE);
}

static kiln_status make_entry(entry *made, const char *text)
{
    KILN_TRY(cli_normalize(&made->normal, text));
    return map_text(&made->folded, made->normal, UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
}

static void release_entry(const entry *own)
{
    free(own->folded);
    free(own->normal);
}

static const entry *entries_of(const cli_names *names, size_t *count)
{
    *count = names->entries.size / sizeof(entry);
    return (const void *)names->entries.data;
}

kiln_status cli_names_add(cli_names *names, const char *text, size_t index)
{
    entry made = {.index = index};
    kiln_status status = make_entry(&made, text);
    if (status == KILN_OK) {
        kn_bytes_append(&names->entries, &made, sizeof made);
        status = kn_bytes_status(&names->entries);
    }
    if (status != KILN_OK)
        release_entry(&made);
    return status;
}

/* Names that differ only in case stand together, so one order serves both kinds of search. */
static int order_of(const entry *a, const entry *b, bool is_case_sensitive)
{
    int order = strcmp(a->folded, b->folded);
    return order == 0 && is_case_sensitive ? strcmp(a->normal, b->normal) : order;
}

static int compare_entries(const void *one, const void *other)
{
    const entry *a = one;
    const entry *b = other;
    int order = order_of(a, b, true);
    return order != 0 ? order : (a->index > b->index) - (a->index < b->index);
}

void cli_names_sort(cli_names *names)
{
    if (names->entries.size > 0)
        qsort(names->entries.data, names->entries.size / sizeof(entry), sizeof(entry), compare_entries);
}

void cli_names_release(cli_names *names)
{
    size_t count = 0;
    const entry *entries = entries_of(names, &count);
    for (size_t i = 0; i < count; i++)
        release_entry(&entries[i]);
    free(names->entries.data);
    *names = (cli_names){0};
}

kiln_status cli_names_of_values(cli_names *names, const kiln_svm_column *column)
{
    for (size_t i = 0; i < column->value_count; i++)
        KILN_TRY(cli_names_add(names, column->values[i], i));
    cli_names_sort(names);
    return KILN_OK;
}

static cli_match search(const cli_names *names, const entry *wanted, bool is_case_sensitive)
{
    size_t count = 0;
    const entry *entries = entries_of(names, &count);
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (order_of(&entries[middle], wanted, is_case_sensitive) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    size_t indices[2] = {CLI_NO_NAME, CLI_NO_NAME};
    for (size_t i = 0; i < 2 && low + i < count && order_of(&entries[low + i], wanted, is_case_sensitive) == 0; i++)
        indices[i] = entries[low + i].index;
    return (cli_match){indices[0], indices[1], is_case_sensitive && indices[0] != CLI_NO_NAME};
}

kiln_status cli_names_find(cli_match *match, const cli_names *names, const char *text)
{
    entry wanted = {0};
    kiln_status status = make_entry(&wanted, text);
    *match = (cli_match){CLI_NO_NAME, CLI_NO_NAME, false};
    if (status == KILN_OK)
        *match = search(names, &wanted, true);
    if (status == KILN_OK && !match->has_same_case)
        *match = search(names, &wanted, false);
    release_entry(&wanted);
    return status;
}

/* An exact match is tried first, because that is quick, and because a model may have one name in two Unicode forms. */
kiln_status cli_find_value(size_t *index, const cli_names *names, const kiln_svm_column *column, const char *text)
{
    const char *const *exact = bsearch(&text, column->values, column->value_count, sizeof text, cli_compare_texts);
    *index = exact ? (size_t)(exact - column->values) : column->value_count;
    if (exact)
        return KILN_OK;
    cli_match match;
    KILN_TRY(cli_names_find(&match, names, text));
    if (match.index != CLI_NO_NAME && (match.has_same_case || match.other == CLI_NO_NAME))
        *index = match.index;
    return KILN_OK;
}

bool cli_names_find_case_variants(const cli_names *names, size_t indices[2])
{
    size_t count = 0;
    const entry *entries = entries_of(names, &count);
    for (size_t i = 1; i < count; i++) {
        if (order_of(&entries[i - 1], &entries[i], false) == 0) {
            indices[0] = entries[i - 1].index;
            indices[1] = entries[i].index;
            return true;
        }
    }
    return false;
}

typedef enum casing {
    AS_IT_IS,
    LOWER_CASE,
    UPPER_CASE,
    FIRST_CAPITAL,
    EACH_WORD_CAPITAL,
    CASINGS
} casing;

enum {
    FORMS = 2 /* composed, and decomposed */
};

bool cli_is_ascii(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)text[i] >= 0x80)
            return false;
    return true;
}

static void print_in_case(kn_bytes *cased, const char *text, casing wanted)
{
    const char *end = strchr(text, '\0');
    for (const char *at = text; at < end;) {
        bool starts_word = at == text || (wanted == EACH_WORD_CAPITAL && strchr(" -", at[-1]));
        utf8proc_int32_t letter = (utf8proc_int32_t)kn_utf8_take(&at, end);
        if (wanted == UPPER_CASE || (wanted >= FIRST_CAPITAL && starts_word))
            letter = utf8proc_toupper(letter);
        else if (wanted != AS_IT_IS)
            letter = utf8proc_tolower(letter);
        kn_utf8_append(cased, (uint32_t)letter);
    }
}

typedef struct speller {
    const kiln_svm_column *column;
    cli_names names;
    kn_bytes cased;     /* one category in one casing */
    kn_bytes spellings; /* of kiln_svm_spelling, which own their texts */
} speller;

/* The library folds the case of ASCII letters itself, so a spelling that differs from a known one only in that way is
 * left out. A spelling that could be several categories is listed as none of them. */
static kiln_status add_spelling(speller *job, size_t index, const char *text)
{
    const kiln_svm_column *column = job->column;
    size_t found = 0;
    KILN_TRY(cli_find_value(&found, &job->names, column, text));
    bool is_needed = found == index ? !kn_match_in_any_case(column->values[index], text)
                                    : found == column->value_count && !cli_is_ascii(text, strlen(text));
    size_t count = job->spellings.size / sizeof(kiln_svm_spelling);
    const kiln_svm_spelling *spellings = (const void *)job->spellings.data;
    for (size_t i = count - KN_MIN(count, (size_t)CASINGS * FORMS); i < count; i++)
        is_needed &= spellings[i].value != found || !kn_match_in_any_case(spellings[i].text, text);
    if (!is_needed || !kn_bytes_reserve(&job->spellings, sizeof *spellings))
        return kn_bytes_status(&job->spellings);
    const kiln_svm_spelling spelling = {kn_format("%s", text), found};
    kn_bytes_append(&job->spellings, &spelling, sizeof spelling);
    return spelling.text ? KILN_OK : KILN_ERR_OUT_OF_MEMORY;
}

static kiln_status add_forms(speller *job, size_t index)
{
    static const unsigned forms[FORMS] = {UTF8PROC_COMPOSE, UTF8PROC_DECOMPOSE};
    kiln_status status = kn_bytes_status(&job->cased);
    for (size_t i = 0; status == KILN_OK && job->cased.size > 0 && i < FORMS; i++) {
        char *text = NULL;
        status = map_text(&text, job->cased.data, forms[i]);
        if (status == KILN_OK)
            status = add_spelling(job, index, text);
        free(text);
    }
    return status;
}

static kiln_status add_column(kiln_svm_model *model, speller *job)
{
    const kiln_svm_column *column = job->column;
    KILN_TRY(cli_names_of_values(&job->names, column));
    for (size_t index = 0; column->role == KILN_SVM_ROLE_TEXT && index < column->value_count; index++) {
        for (casing wanted = AS_IT_IS; wanted < CASINGS; wanted++) {
            job->cased.size = 0;
            print_in_case(&job->cased, column->values[index], wanted);
            KILN_TRY(add_forms(job, index));
        }
    }
    const kiln_svm_column_params params = {.size = sizeof params,
                                           .name = column->name,
                                           .role = column->role,
                                           .format = column->format,
                                           .values = column->values,
                                           .value_count = column->value_count,
                                           .spellings = (const void *)job->spellings.data,
                                           .spelling_count = job->spellings.size / sizeof(kiln_svm_spelling),
                                           .usual = column->usual};
    return kiln_svm_model_add_column(model, &params);
}

kiln_status cli_add_columns(kiln_svm_model *model, const cli_schema *schema)
{
    kiln_status status = KILN_OK;
    for (size_t i = 0; status == KILN_OK && i < schema->count; i++) {
        speller job = {.column = &schema->columns[i]};
        status = add_column(model, &job);
        const kiln_svm_spelling *spellings = (const void *)job.spellings.data;
        for (size_t j = 0; j < job.spellings.size / sizeof *spellings; j++)
            free(kn_drop_const(spellings[j].text));
        free(job.spellings.data);
        free(job.cased.data);
        cli_names_release(&job.names);
    }
    return status;
}
