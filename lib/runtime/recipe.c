#include "runtime/recipe.h"

#include "formats/cl_lines.h"
#include "os/os.h"

#define BLANKS " \t\r\n"

typedef struct define {
    const char *text; /* NAME, NAME=VALUE or NAME(ARGUMENTS)=VALUE */
    size_t length;
    size_t order;
} define;

size_t kn_option_length(const char *text)
{
    size_t length = 0;
    for (bool quoted = false; text[length] && (quoted || !strchr(BLANKS, text[length])); length++)
        quoted ^= text[length] == '"';
    return length;
}

static size_t name_length(const define *macro)
{
    return kn_identifier_length(macro->text);
}

static size_t head_length(const define *macro)
{
    const char *equals = memchr(macro->text, '=', macro->length);
    return equals ? (size_t)(equals - macro->text) : macro->length;
}

/* A value must not reach past its own line. */
static kiln_status add_define(kn_bytes *defines, const char *text, size_t length)
{
    const define macro = {text, length, defines->size};
    size_t name = name_length(&macro);
    if (name == 0 || (name != head_length(&macro) && text[name] != '('))
        return KN_INVALID("get program: the define \"%.*s\" is not NAME or NAME=VALUE", (int)length, text);
    size_t end = length;
    while (strchr(" \t", text[end - 1]))
        end--;
    bool spills = text[end - 1] == '\\' || (end >= 3 && strncmp(text + end - 3, "?\?/", 3) == 0);
    for (size_t i = 0; i < length; i++)
        spills |= text[i] == '\n' || text[i] == '\r' || (text[i] == '/' && i + 1 < length && text[i + 1] == '*');
    if (spills)
        return KN_INVALID("get program: the value of %.*s has a line end, a comment or a last backslash", (int)name,
                          text);
    kn_bytes_append(defines, &macro, sizeof macro);
    return KILN_OK;
}

/* A -D with quotes in it stays an option, since drivers differ on what they mean. */
static kiln_status sort_options(kn_bytes *defines, kn_bytes *others, const char *options)
{
    for (const char *at = options + strspn(options, BLANKS); *at; at += strspn(at, BLANKS)) {
        size_t length = kn_option_length(at);
        if (strncmp(at, "-I", 2) == 0)
            return KN_INVALID("get program: the options have -I, whose files the cache could not follow; give the "
                              "folder to kiln-embed or kiln_source_load");
        const char *macro = strncmp(at, "-D", 2) == 0 ? at + 2 + strspn(at + 2, BLANKS) : NULL;
        size_t macro_length = macro ? kn_option_length(macro) : 0;
        if (macro && strcspn(macro, "\"'") >= macro_length) {
            KILN_TRY(add_define(defines, macro, macro_length));
            at = macro + macro_length;
        } else {
            kn_bytes_print(others, "%s%.*s", others->size ? " " : "", (int)length, at);
            at += length;
        }
    }
    return KILN_OK;
}

static int compare_names(const define *a, const define *b)
{
    size_t lengths[] = {name_length(a), name_length(b)};
    int order = strncmp(a->text, b->text, lengths[lengths[1] < lengths[0]]);
    return order ? order : (lengths[0] > lengths[1]) - (lengths[0] < lengths[1]);
}

static int compare_defines(const void *a, const void *b)
{
    int order = compare_names(a, b);
    return order ? order : ((const define *)a)->order < ((const define *)b)->order ? -1 : 1;
}

/* Of two defines with one name, the later counts. */
static void print_defines(kn_bytes *out, const define *macros, size_t count, bool as_source)
{
    for (const define *macro = macros; macro < macros + count; macro++) {
        if (macro + 1 < macros + count && compare_names(macro, macro + 1) == 0)
            continue;
        size_t head = head_length(macro);
        bool has_value = head < macro->length;
        kn_bytes_print(out, as_source ? "#define %.*s %.*s\n" : " -D%.*s=%.*s", (int)head, macro->text,
                       has_value ? (int)(macro->length - head - 1) : 1, has_value ? macro->text + head + 1 : "1");
    }
}

/* The three strings follow each other in one allocation. */
static kiln_status settle_strings(kn_recipe *recipe, kn_bytes *defines, kn_bytes *others,
                                  const kiln_program_params *params)
{
    kn_bytes_append(others, "", 0);
    KILN_TRY(sort_options(defines, others, params->options ? params->options : ""));
    for (const char *const *macro = params->defines; macro && *macro; macro++)
        KILN_TRY(add_define(defines, *macro, strlen(*macro)));
    KILN_TRY(kn_bytes_status(defines->failed ? defines : others));
    define *macros = (void *)defines->data;
    size_t count = defines->size / sizeof *macros;
    if (count > 1)
        qsort(macros, count, sizeof *macros, compare_defines);

    kn_bytes *strings = &recipe->strings;
    print_defines(strings, macros, count, true);
    kn_bytes_print(strings, "%c%s%c%s", '\0', others->data, '\0', others->data);
    print_defines(strings, macros, count, false);
    KILN_TRY(kn_bytes_status(strings));
    recipe->defines = strings->data;
    recipe->options = recipe->defines + strlen(recipe->defines) + 1;
    recipe->summary = recipe->options + others->size + 1;
    recipe->summary += *recipe->summary == ' ';
    return KILN_OK;
}

/* If a line `#line N "name"` starts here, gives where the name does. */
static const char *name_in_line_mark(const char *at, const char *end)
{
    static const char mark[] = "#line ";
    if ((size_t)(end - at) < sizeof mark || memcmp(at, mark, sizeof mark - 1) != 0)
        return NULL;
    for (at += sizeof mark - 1; at < end && ((*at >= '0' && *at <= '9') || *at == ' ');)
        at++;
    return at < end && *at == '"' ? at : NULL;
}

void kn_hash_add_source(kn_hash *hash, const kiln_source *source)
{
    const char *text = source->text;
    const char *end = text + source->length;
    const char *unhashed = text;
    for (const char *at = text; (at = memchr(at, '#', (size_t)(end - at))); at++) {
        const char *name = at == text || at[-1] == '\n' ? name_in_line_mark(at, end) : NULL;
        const char *line_end = name ? memchr(name, '\n', (size_t)(end - name)) : NULL;
        if (line_end) {
            kn_hash_add(hash, unhashed, (size_t)(name - unhashed));
            unhashed = at = line_end;
        }
    }
    kn_hash_add(hash, unhashed, (size_t)(end - unhashed));
}

kiln_status kn_recipe_make(kn_recipe *recipe, const kiln_source *source, const kiln_program_params *params)
{
    *recipe = (kn_recipe){0};
    KN_REQUIRE("get program", source);
    KN_REQUIRE("get program", source->text);
    kiln_program_params resolved = KILN_PROGRAM_PARAMS_INIT;
    KILN_TRY(kn_take_params("get program", &resolved, params));
    size_t byte_order_mark = source->length >= 3 && memcmp(source->text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    recipe->source = (kiln_source){source->name ? source->name : "a program", source->text + byte_order_mark,
                                   source->length - byte_order_mark};
    recipe->trust_value_sizes = resolved.trust_value_sizes;
    recipe->small_ranges = resolved.small_ranges;
    recipe->no_wait = resolved.no_wait;
    memcpy(recipe->group, resolved.group, sizeof recipe->group);

    kn_bytes defines = {0};
    kn_bytes others = {0};
    kiln_status status = settle_strings(recipe, &defines, &others, &resolved);
    free(defines.data);
    free(others.data);
    KILN_TRY(status);
    kn_hash_add_source(&recipe->content, &recipe->source);
    kn_hash_add_text(&recipe->content, recipe->defines);
    kn_hash_add_text(&recipe->content, recipe->options);
    return KILN_OK;
}

kiln_status kn_recipe_keep(kn_recipe *recipe)
{
    kn_bytes *kept = &recipe->kept_source;
    kn_bytes_append(kept, recipe->source.text, recipe->source.length);
    kn_bytes_print(kept, "%s", recipe->source.name);
    KILN_TRY(kn_bytes_status(kept));
    recipe->source = (kiln_source){kept->data + recipe->source.length, kept->data, recipe->source.length};
    return KILN_OK;
}

void kn_recipe_release(kn_recipe *recipe)
{
    free(recipe->strings.data);
    free(recipe->kept_source.data);
    *recipe = (kn_recipe){0};
}

const char *kn_recipe_label(const kn_recipe *recipe)
{
    const char *name = recipe->source.name;
    return kn_path_is_absolute(name) ? kn_path_name(name) : name;
}

void kn_recipe_print(kn_bytes *text, const kn_recipe *recipe)
{
    kn_bytes_print(text, "%s#line 1 ", recipe->defines);
    kn_cl_print_string(text, recipe->source.name);
    kn_bytes_append(text, "\n", 1);
    kn_bytes_append(text, recipe->source.text, recipe->source.length);
}

kn_hash kn_recipe_key(const kn_recipe *recipe, const kn_hash *device, bool trust_value_sizes)
{
    kn_hash key = *device;
    kn_hash_add(&key, recipe->content.bytes, KN_HASH_BYTES);
    kn_hash_add_text(&key, trust_value_sizes ? "trusted" : "measured");
    return key;
}
