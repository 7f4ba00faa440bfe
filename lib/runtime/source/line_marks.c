#include "runtime/source/line_marks.h"

#include "base/number.h"

#include <string.h>

/* This byte comes before a mark's number in a stored log. */
#define NUMBER_SIGN "\1"

/* The names of a text's marks, as a compiler prints them. */
typedef struct mark_names {
    kn_bytes texts;
    kn_bytes starts; /* An array of size_t: where each name starts in `texts`, and then where the last one ends. */
    size_t count;
} mark_names;

/* If a mark starts here, returns where its name starts, and otherwise NULL. */
static const char *name_in_mark(const char *at, const char *end)
{
    static const char mark[] = "#line ";
    if ((size_t)(end - at) < sizeof mark || memcmp(at, mark, sizeof mark - 1) != 0)
        return NULL;
    for (at += sizeof mark - 1; at < end && (kn_is_digit(*at) || *at == ' ');)
        at++;
    return at < end && *at == '"' ? at : NULL;
}

bool kn_line_mark_find(kn_word *name, const char *text, const char *from, const char *end)
{
    for (const char *at = from; (at = memchr(at, '#', (size_t)(end - at))); at++) {
        name->start = at == text || at[-1] == '\n' ? name_in_mark(at, end) : NULL;
        name->end = name->start ? memchr(name->start, '\n', (size_t)(end - name->start)) : NULL;
        if (name->end)
            return true;
    }
    return false;
}

static kiln_status list_names(mark_names *names, const kn_bytes *text)
{
    KILN_TRY(kn_bytes_status(text));
    kn_bytes_append(&names->texts, "", 0);
    kn_word name = {text->data, text->data};
    for (; kn_line_mark_find(&name, text->data, name.end, text->data + text->size); names->count++) {
        kn_bytes_append(&names->starts, &names->texts.size, sizeof(size_t));
        for (const char *at = name.start + 1; at < name.end && *at != '"'; at++) {
            at += *at == '\\';
            kn_bytes_append(&names->texts, at, 1);
        }
    }
    kn_bytes_append(&names->starts, &names->texts.size, sizeof(size_t));
    return kn_bytes_status(names->texts.failed ? &names->texts : &names->starts);
}

/* The last mark has the number 1. */
static const char *name_of(const mark_names *names, size_t number, size_t *length)
{
    const size_t *start = (const size_t *)(void *)names->starts.data + (names->count - number);
    *length = start[1] - start[0];
    return names->texts.data + start[0];
}

/* Returns the number of the longest name that ends at `end` and starts a word, or 0. */
static size_t find_name_before(const mark_names *names, const char *first, const char *end, size_t *longest)
{
    size_t found = 0;
    *longest = 0;
    for (size_t number = 1; number <= names->count; number++) {
        size_t length = 0;
        const char *name = name_of(names, number, &length);
        if (length <= *longest || length > (size_t)(end - first))
            continue;
        const char *start = end - length;
        if (memcmp(start, name, length) == 0 && (start == first || strchr(" \n(=", start[-1]))) {
            found = number;
            *longest = length;
        }
    }
    return found;
}

static void hide_names(kn_bytes *out, const char *log, const mark_names *names)
{
    for (const char *at = log; (at = strchr(at, ':')); at++) {
        size_t length = 0;
        size_t number = kn_is_digit(at[1]) ? find_name_before(names, log, at, &length) : 0;
        if (number) {
            kn_bytes_append(out, log, (size_t)(at - log) - length);
            kn_bytes_print(out, NUMBER_SIGN "%zu", number);
            log = at;
        }
    }
    kn_bytes_append(out, log, strlen(log));
}

static void show_names(kn_bytes *out, const char *log, const mark_names *names)
{
    for (const char *at = strchr(log, *NUMBER_SIGN); at; at = strchr(log, *NUMBER_SIGN)) {
        kn_bytes_append(out, log, (size_t)(at - log));
        size_t number = 0;
        for (log = at + 1; kn_is_digit(*log) && number <= names->count; log++)
            number = 10 * number + (size_t)(*log - '0');
        size_t length = 0;
        const char *name = number > 0 && number <= names->count ? name_of(names, number, &length) : "";
        kn_bytes_append(out, name, length);
    }
    kn_bytes_append(out, log, strlen(log));
}

static kiln_status rewrite(kn_bytes *out, const char *log, const kn_bytes *text,
                           void (*print)(kn_bytes *, const char *, const mark_names *))
{
    mark_names names = {0};
    kiln_status status = list_names(&names, text);
    if (status == KILN_OK)
        print(out, log, &names);
    free(names.texts.data);
    free(names.starts.data);
    return status == KILN_OK ? kn_bytes_status(out) : status;
}

kiln_status kn_log_hide_names(kn_bytes *out, const char *log, const kn_bytes *text)
{
    return rewrite(out, log, text, hide_names);
}

kiln_status kn_log_show_names(kn_bytes *out, const char *log, const kn_bytes *text)
{
    return rewrite(out, log, text, show_names);
}
