#include "compilers/ir.h"

#include <stdio.h>
#include <string.h>

static const char name_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$-";

bool ir_next_line(kn_word *line, const char **at)
{
    *line = (kn_word){*at, *at + strcspn(*at, "\r\n")};
    *at = line->end + (*line->end == '\r');
    *at += **at == '\n';
    return *line->start != '\0';
}

bool ir_starts_with(kn_word text, const char *start)
{
    size_t length = strlen(start);
    return (size_t)(text.end - text.start) >= length && memcmp(text.start, start, length) == 0;
}

/* A quote inside a string is written as \22. */
static const char *string_end(const char *quote)
{
    const char *end = quote + 1 + strcspn(quote + 1, "\"\n");
    return end + (*end == '"');
}

const char *ir_find(kn_word text, const char *part)
{
    for (const char *at = text.start; at < text.end; at = *at == '"' ? string_end(at) : at + 1)
        if (*at == *part && ir_starts_with((kn_word){at, text.end}, part))
            return at;
    return NULL;
}

static const char *bracket_end(const char *at)
{
    int depth = 0;
    do {
        depth += (strchr("([{<", *at) != NULL) - (strchr(")]}>", *at) != NULL);
        at = *at == '"' ? string_end(at) : at + 1;
    } while (depth > 0 && *at && *at != '\n');
    return at;
}

const char *ir_token_end(const char *at)
{
    if (!*at)
        return at;
    if (strchr("([{<", *at))
        return bracket_end(at);
    const char *name = at + (*at == '@' || *at == '%');
    if (*name == '"')
        return string_end(name);
    name += strspn(name, name_characters);
    return name > at ? name : at + 1;
}

bool ir_next_operand(kn_word *operand, kn_word *list)
{
    const char *at = list->start + strspn(list->start, " ");
    if (at >= list->end)
        return false;
    operand->start = at;
    while (at < list->end && *at != ',')
        at = ir_token_end(at);
    operand->end = at;
    list->start = at + (at < list->end);
    return true;
}

kn_word ir_type_at(const char *at)
{
    const char *end = ir_token_end(at);
    return (kn_word){at, end + strspn(end, "*")};
}

const char *ir_find_node(const char *text, const char *definition, const char *name)
{
    char wanted[64];
    snprintf(wanted, sizeof wanted, " !%s !", name);
    const char *number = ir_find((kn_word){definition, definition + strcspn(definition, "\n")}, wanted);
    if (!number)
        return "}";
    number += strlen(wanted);
    snprintf(wanted, sizeof wanted, "\n!%.*s = !{", (int)strspn(number, "0123456789"), number);
    const char *node = strstr(text, wanted);
    return node ? node + strlen(wanted) : "}";
}

bool ir_take_item(char *item, size_t capacity, const char **at)
{
    bool is_text = strncmp(*at, "!\"", 2) == 0;
    if (!is_text && strncmp(*at, "i32 ", 4) != 0)
        return false;
    const char *start = *at + (is_text ? 2 : 4);
    size_t length = strcspn(start, is_text ? "\"" : ",}");
    snprintf(item, capacity, "%.*s", (int)length, start);
    *at = start + length + is_text;
    *at += strspn(*at, ", ");
    return true;
}
