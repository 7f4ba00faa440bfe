#include "runtime/source/build_key.h"

#include "os/os.h"
#include "runtime/preprocessor/defines.h"
#include "runtime/preprocessor/file_access.h"
#include "runtime/source/line_marks.h"
#include "runtime/source/options.h"

enum {
    REMEMBERED_TEXTS = 64
};

typedef struct define {
    const char *text; /* The text is NAME, NAME=VALUE or NAME(ARGUMENTS)=VALUE. */
    size_t length;
    size_t order;
} define;

static size_t name_length(const define *macro)
{
    return kn_identifier_length(macro->text);
}

static kiln_status add_define(kn_bytes *defines, const char *text, size_t length)
{
    KILN_TRY(kn_pp_define_check("get program", text, length));
    kn_bytes_append(defines, &(define){text, length, defines->size}, sizeof(define));
    return kn_refuse_file_queries(text, length);
}

/* A -D with quotes in it stays an option, since drivers differ on what they mean. */
static kiln_status sort_options(kn_bytes *defines, kn_bytes *others, const char *options)
{
    for (kn_build_option option; kn_build_option_next(&option, &options);) {
        if (option.is_define && strcspn(option.text, "\"'") >= option.length) {
            KILN_TRY(add_define(defines, option.text, option.length));
            continue;
        }
        KILN_TRY(kn_refuse_file_option(&option));
        const char *flag = !option.is_define ? "" : option.text[-1] == 'D' ? "-D" : "-D ";
        kn_bytes_print(others, "%s%s%.*s", others->size ? " " : "", flag, (int)option.length, option.text);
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
    for (size_t i = 0; i < count; i++) {
        const define *macro = &macros[i];
        if (i + 1 < count && compare_names(macro, macro + 1) == 0)
            continue;
        kn_bytes_print(out, as_source ? "#define " : " -D");
        kn_pp_define_print(out, macro->text, macro->length, as_source ? ' ' : '=');
        kn_bytes_append(out, "\n", as_source);
    }
}

/* Sets the key's defines, options and summary, which follow each other in one allocation. */
static kiln_status set_strings(kn_build_key *build_key, kn_bytes *defines, kn_bytes *others,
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

    kn_bytes *strings = &build_key->strings;
    print_defines(strings, macros, count, true);
    kn_bytes_print(strings, "%c%s%c%s", '\0', others->data, '\0', others->data);
    print_defines(strings, macros, count, false);
    KILN_TRY(kn_bytes_status(strings));
    build_key->defines = strings->data;
    build_key->options = build_key->defines + strlen(build_key->defines) + 1;
    build_key->summary = build_key->options + others->size + 1;
    build_key->summary += *build_key->summary == ' ';
    return KILN_OK;
}

void kn_hash_add_source(kn_hash *hash, const kiln_source *source)
{
    const char *text = source->text;
    const char *end = text + source->length;
    const char *unhashed = text;
    for (kn_word name; kn_line_mark_find(&name, text, unhashed, end); unhashed = name.end)
        kn_hash_add(hash, unhashed, (size_t)(name.start - unhashed));
    kn_hash_add(hash, unhashed, (size_t)(end - unhashed));
}

/* Directives that would open a file are blocked before hashing. Such a text thus has a new key, which finds no binary
 * that a driver once built with that file. */
static kiln_status hash_text(kn_build_key *build_key)
{
    /* The check takes a few times as long as the hash, and an application may ask for one program at every launch. */
    static KN_THREAD_LOCAL kn_hash harmless[REMEMBERED_TEXTS];
    kn_hash_add_source(&build_key->content, &build_key->source);
    kn_hash *remembered = &harmless[build_key->content.bytes[0] % REMEMBERED_TEXTS];
    if (kn_hash_equal(remembered, &build_key->content))
        return KILN_OK;
    kn_bytes *blocked = &build_key->kept_source;
    KILN_TRY(kn_pp_block_files(blocked, build_key->source.text, build_key->source.length));
    if (!blocked->data) {
        *remembered = build_key->content;
        return KILN_OK;
    }
    build_key->source = (kiln_source){build_key->source.name, blocked->data, blocked->size};
    build_key->static_source = false;
    build_key->content = (kn_hash){0};
    kn_hash_add_source(&build_key->content, &build_key->source);
    return KILN_OK;
}

kiln_status kn_build_key_make(kn_build_key *build_key, const kiln_source *source, const kiln_program_params *params)
{
    *build_key = (kn_build_key){0};
    KN_REQUIRE("get program", source);
    KN_REQUIRE("get program", source->text);
    kiln_program_params resolved = KILN_PROGRAM_PARAMS_INIT;
    KILN_TRY(kn_take_params("get program", &resolved, params));
    size_t byte_order_mark = source->length >= 3 && memcmp(source->text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    build_key->source = (kiln_source){source->name ? source->name : "a program", source->text + byte_order_mark,
                                      source->length - byte_order_mark};
    build_key->trust_value_sizes = resolved.trust_value_sizes;
    build_key->small_ranges = resolved.small_ranges;
    build_key->no_wait = resolved.no_wait;
    build_key->static_source = resolved.static_source;
    memcpy(build_key->group, resolved.group, sizeof build_key->group);

    kn_bytes defines = {0};
    kn_bytes others = {0};
    kiln_status status = set_strings(build_key, &defines, &others, &resolved);
    free(defines.data);
    free(others.data);
    KILN_TRY(status);
    KILN_TRY(hash_text(build_key));
    build_key->text_hash = build_key->content;
    kn_hash_add_text(&build_key->content, build_key->defines);
    kn_hash_add_text(&build_key->content, build_key->options);
    return KILN_OK;
}

kiln_status kn_build_key_keep(kn_build_key *build_key)
{
    kn_bytes kept = {0};
    size_t length = build_key->static_source ? 0 : build_key->source.length;
    kn_bytes_reserve(&kept, (uint64_t)length + strlen(build_key->source.name));
    kn_bytes_append(&kept, build_key->source.text, length);
    kn_bytes_print(&kept, "%s", build_key->source.name);
    free(build_key->kept_source.data);
    build_key->kept_source = kept;
    KILN_TRY(kn_bytes_status(&kept));
    build_key->source.name = kept.data + length;
    build_key->source.text = build_key->static_source ? build_key->source.text : kept.data;
    return KILN_OK;
}

kiln_status kn_build_key_copy(kn_build_key *copy, const kn_build_key *build_key)
{
    *copy = *build_key;
    copy->strings = copy->kept_source = (kn_bytes){0};
    kn_bytes_append(&copy->strings, build_key->strings.data, build_key->strings.size);
    KILN_TRY(kn_bytes_status(&copy->strings));
    copy->defines = copy->strings.data;
    copy->options = copy->defines + (build_key->options - build_key->defines);
    copy->summary = copy->defines + (build_key->summary - build_key->defines);
    return kn_build_key_keep(copy);
}

void kn_build_key_release(kn_build_key *build_key)
{
    free(build_key->strings.data);
    free(build_key->kept_source.data);
    *build_key = (kn_build_key){0};
}

const char *kn_build_key_label(const kn_build_key *build_key)
{
    const char *name = build_key->source.name;
    return kn_path_is_absolute(name) ? kn_path_name(name) : name;
}

/* Calls `print` with what would follow #define, for each define that stayed among the options. */
static void print_quoted_defines(kn_bytes *text, const kn_build_key *build_key, void (*print)(kn_bytes *, const char *))
{
    kn_bytes definition = {0};
    const char *options = build_key->options;
    for (kn_build_option option; kn_build_option_next(&option, &options);) {
        definition.size = 0;
        kn_pp_define_print(&definition, option.text, option.length, ' ');
        if (option.is_define && !definition.failed)
            print(text, definition.data + strspn(definition.data, "\"'"));
    }
    text->failed |= definition.failed;
    free(definition.data);
}

/* Where a driver keeps the quotes, the value is only a string. So the reading without them covers every driver. */
static void print_without_quotes(kn_bytes *text, const char *definition)
{
    kn_bytes_print(text, "#define ");
    for (; *definition; definition++)
        kn_bytes_append(text, definition, !strchr("\"'\\\r\n", *definition));
    kn_bytes_append(text, "\n", 1);
}

void kn_build_key_print_with_options(kn_bytes *text, const kn_build_key *build_key)
{
    print_quoted_defines(text, build_key, print_without_quotes);
    kn_build_key_print(text, build_key);
}

void kn_build_key_print_for_host(kn_bytes *text, const kn_build_key *build_key)
{
    kn_bytes_append(text, "", 0);
    const char *options = build_key->options;
    for (kn_build_option option; kn_build_option_next(&option, &options);)
        if (kn_build_option_changes_meaning(&option))
            kn_bytes_print(text, "%s%s%.*s", text->size ? " " : "", option.is_define ? "-D" : "", (int)option.length,
                           option.text);
    const char *defines = build_key->summary + strlen(build_key->options);
    defines += *defines == ' ';
    kn_bytes_print(text, "%s%s", text->size && *defines ? " " : "", defines);
}

void kn_build_key_print(kn_bytes *text, const kn_build_key *build_key)
{
    if (kn_text_has(build_key->source.text, build_key->source.length, KN_PP_FINGERPRINT_PREFIX)) {
        print_quoted_defines(text, build_key, kn_pp_fingerprint_print);
        for (const char *line = build_key->defines; *line; line = strchr(line, '\n') + 1)
            kn_pp_fingerprint_print(text, line + strlen("#define "));
    }
    kn_bytes_print(text, "%s#line 1 ", build_key->defines);
    kn_pp_print_string(text, build_key->source.name);
    kn_bytes_append(text, "\n", 1);
    kn_bytes_append(text, build_key->source.text, build_key->source.length);
}

kiln_status kn_build_key_show_log(char **shown, const kn_build_key *build_key, const char *stored)
{
    kn_bytes text = {0};
    kn_bytes log = {0};
    kn_build_key_print(&text, build_key);
    kiln_status status = kn_log_show_names(&log, stored ? stored : "", &text);
    free(text.data);
    if (status != KILN_OK)
        free(log.data);
    *shown = status == KILN_OK ? log.data : NULL;
    return status;
}

kn_hash kn_build_key_hash(const kn_build_key *build_key, const kn_hash *device, bool trust_value_sizes)
{
    kn_hash key = *device;
    kn_hash_add(&key, build_key->content.bytes, KN_HASH_BYTES);
    kn_hash_add_text(&key, trust_value_sizes ? "trusted" : "measured");
    return key;
}
