/* kiln-embed: turns a .cl file, with its includes, into a kiln_source in C. It needs no OpenCL. */
#include "host/host.h"

#include "base/arith.h"
#include "base/file.h"
#include "runtime/preprocessor/lines.h"
#include "runtime/source/includes.h"

#include <string.h>

enum {
    BYTES_PER_LINE = 20,
    MAX_LISTED = 1024, /* This many folders may be given, and as many of each other thing that is listed. */
    EXIT_USAGE = 2
};

static const char usage[] =
    "usage: kiln-embed FILE.cl -o OUT.c [--header OUT.h] [--depfile OUT.d] [--symbol NAME]\n"
    "                  [--name TEXT] [-I DIR]... [-D NAME[=VALUE]]... [--driver-header NAME]...\n"
    "                  [--host OUT.o [[--host-level LEVEL] --host-options TEXT]... [--target TRIPLE] [--clang "
    "PATH]]\n\n"
    "Expands the includes, and defines `const kiln_source NAME` (default: blur_cl for blur.cl).\n"
    "Build errors call the file TEXT (default: its name). The defines are for includes that macros name.\n"
    "An include of a --driver-header is left to the driver's compiler.\n"
    "--host also compiles the file for the host device, with clang: once for each --host-options, which are those\n"
    "of kiln_program_get, and with every -D. Link OUT.o beside OUT.c. A --host-level of baseline, avx2, avx512\n"
    "or all names the instruction set for the --host-options that follow it.\n\n"
    "example: kiln-embed blur.cl -o blur_cl.c --header blur_cl.h\n";

typedef struct word_list {
    const char *at[MAX_LISTED + 1];
    size_t count;
} word_list;

typedef struct request {
    const char *input;
    const char *symbol;
    const char *name;
    const char *output;
    const char *header;
    const char *depfile;
    embed_host_request host;
    const char *level;
    const char *used_level; /* The last one that --host-options have followed. */
    embed_variant variants[MAX_LISTED];
    word_list include_dirs;
    word_list defines;
    word_list driver_headers;
    char default_symbol[FILENAME_MAX];
} request;

static const char **slot_for(request *job, const char *option)
{
    const struct {
        const char *option;
        const char **slot;
    } singles[] = {{"--symbol", &job->symbol},    {"--name", &job->name},          {"-o", &job->output},
                   {"--header", &job->header},    {"--depfile", &job->depfile},    {"--host", &job->host.output},
                   {"--host-level", &job->level}, {"--target", &job->host.target}, {"--clang", &job->host.clang}};
    for (size_t i = 0; i < KN_COUNT_OF(singles); i++)
        if (strcmp(option, singles[i].option) == 0)
            return singles[i].slot;
    if (strcmp(option, "--host-options") == 0 && job->host.variant_count < MAX_LISTED) {
        embed_variant *variant = &job->variants[job->host.variant_count++];
        variant->level = job->level && strcmp(job->level, "all") != 0 ? job->level : NULL;
        job->used_level = job->level;
        return &variant->options;
    }
    word_list *list = strncmp(option, "-I", 2) == 0            ? &job->include_dirs
                      : strncmp(option, "-D", 2) == 0          ? &job->defines
                      : strcmp(option, "--driver-header") == 0 ? &job->driver_headers
                                                               : NULL;
    return list && list->count < MAX_LISTED ? &list->at[list->count++] : NULL;
}

static bool is_identifier(const char *text)
{
    return *text && text[kn_identifier_length(text)] == '\0';
}

static const char *symbol_for_file(request *job)
{
    const char *name = kn_path_name(job->input);
    char *symbol = job->default_symbol;
    snprintf(symbol, sizeof job->default_symbol, "%s%s", *name >= '0' && *name <= '9' ? "_" : "", name);
    while (*symbol && !is_identifier(symbol))
        symbol[kn_identifier_length(symbol)] = '_';
    return symbol;
}

static kiln_status parse_arguments(request *job, int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const char **slot = slot_for(job, argv[i]);
        if (slot && argv[i][1] != '-' && argv[i][2])
            *slot = argv[i] + 2;
        else if (slot && i + 1 < argc)
            *slot = argv[++i];
        else if (argv[i][0] != '-' && !job->input)
            job->input = argv[i];
        else
            return KN_INVALID("unexpected argument %s", argv[i]);
    }
    if (!job->input || !job->output)
        return KN_INVALID("a file and -o are needed");
    if (!job->host.output && job->host.variant_count > 0)
        return KN_INVALID("--host-options needs --host");
    if (job->level && job->level != job->used_level)
        return KN_INVALID("--host-level %s needs --host-options after it, which may be \"\"", job->level);
    job->symbol = job->symbol ? job->symbol : symbol_for_file(job);
    if (!is_identifier(job->symbol))
        return KN_INVALID("the symbol \"%s\" is not a C identifier", job->symbol);
    job->name = job->name ? job->name : kn_path_name(job->input);
    return KILN_OK;
}

/* Prints numbers and not a string literal, because MSVC limits a literal to 64 KiB, and numbers need no escaping. */
static void print_array(kn_bytes *code, const char *symbol, const char *suffix, const char *bytes, size_t size)
{
    kn_bytes_print(code, "static const unsigned char %s_%s[] = {", symbol, suffix);
    for (size_t i = 0; i < size; i++)
        kn_bytes_print(code, "%s%u,", i % BYTES_PER_LINE ? "" : "\n", (unsigned char)bytes[i]);
    kn_bytes_print(code, "0};\n\n");
}

static kiln_status write_source(const request *job, const kn_expanded_source *source)
{
    kn_bytes code = {0};
    kn_bytes_print(&code, "/* Written by kiln-embed. */\n#include <kiln/source.h>\n\n");
    print_array(&code, job->symbol, "name", job->name, strlen(job->name));
    print_array(&code, job->symbol, "text", source->text.data, source->text.size);
    kn_bytes_print(&code, "extern const kiln_source %s;\n", job->symbol);
    kn_bytes_print(&code, "const kiln_source %s = {(const char *)%s_name, (const char *)%s_text, %zu};\n", job->symbol,
                   job->symbol, job->symbol, source->text.size);
    /* This reference makes a linker take the object from a static library, and complain if it is forgotten. */
    if (job->host.output)
        kn_bytes_print(&code,
                       "\n#ifdef __cplusplus\nextern \"C\" char %s" EMBED_HOST_SUFFIX
                       "[];\n#else\nextern char %s" EMBED_HOST_SUFFIX
                       "[];\n#endif\nextern char *const %s_needs;\nchar *const %s_needs = %s" EMBED_HOST_SUFFIX ";\n",
                       job->symbol, job->symbol, job->symbol, job->symbol, job->symbol);
    return kn_save_text(job->output, &code);
}

static kiln_status write_header(const request *job)
{
    kn_bytes code = {0};
    kn_bytes_print(&code, "/* Written by kiln-embed. */\n#include <kiln/kernel.h>\n\n");
    kn_bytes_print(&code, "#ifdef __cplusplus\nextern \"C\" const kiln_source %s;\n", job->symbol);
    kn_bytes_print(&code, "#else\nextern const kiln_source %s;\n#endif\n", job->symbol);
    return kn_save_text(job->header, &code);
}

static void print_for_make(kn_bytes *rule, const char *path)
{
    for (; *path; path++) {
        if (*path == ' ' || *path == '#')
            kn_bytes_append(rule, "\\", 1);
        else if (*path == '$')
            kn_bytes_append(rule, "$", 1);
        kn_bytes_append(rule, path, 1);
    }
}

/* Prints each of the paths from the byte `first` on, between two texts. */
static void print_paths(kn_bytes *rule, const kn_bytes *paths, size_t first, const char *before, const char *after)
{
    for (size_t at = first; at < paths->size; at += strlen(paths->data + at) + 1) {
        kn_bytes_print(rule, "%s", before);
        print_for_make(rule, paths->data + at);
        kn_bytes_print(rule, "%s", after);
    }
}

static kiln_status write_depfile(const request *job, const kn_expanded_source *source)
{
    kn_bytes rule = {0};
    print_for_make(&rule, job->output);
    kn_bytes_print(&rule, ":");
    print_paths(&rule, &source->files, 0, " ", "");
    print_paths(&rule, &source->watched, 0, " ", "");
    kn_bytes_print(&rule, "\n");
    /* With a rule of its own, a header can be removed without stopping make. */
    print_paths(&rule, &source->files, strlen(source->files.data) + 1, "", ":\n");
    print_paths(&rule, &source->watched, 0, "", ":\n");
    return kn_save_text(job->depfile, &rule);
}

static kiln_status check_output(const char *path, const kn_expanded_source *source)
{
    for (size_t at = 0; path && at < source->files.size; at += strlen(source->files.data + at) + 1)
        if (kn_file_is_same(path, source->files.data + at))
            return KN_INVALID("the output %s would replace %s; give it another name", path, source->files.data + at);
    return KILN_OK;
}

static kiln_status write_host_code(const request *job, const kn_expanded_source *source)
{
    embed_host_request host = job->host;
    host.source = (kiln_source){job->name, source->text.data, source->text.size};
    host.symbol = job->symbol;
    host.defines = job->defines.at;
    host.variants = job->variants;
    return embed_host_code(&host);
}

static kiln_status embed(const request *job, kn_expanded_source *source)
{
    const kn_source_origin origin = {.path = job->input,
                                     .name = job->name,
                                     .include_dirs = job->include_dirs.at,
                                     .defines = job->defines.at,
                                     .driver_headers = job->driver_headers.at};
    KILN_TRY(kn_source_expand(source, &origin));
    KILN_TRY(check_output(job->output, source));
    KILN_TRY(check_output(job->header, source));
    KILN_TRY(check_output(job->depfile, source));
    KILN_TRY(check_output(job->host.output, source));
    if (job->host.output && kn_file_is_same(job->host.output, job->output))
        return KN_INVALID("-o and --host both name %s", job->output);
    if (job->host.output)
        KILN_TRY(write_host_code(job, source));
    KILN_TRY(write_source(job, source));
    if (job->header)
        KILN_TRY(write_header(job));
    return job->depfile ? write_depfile(job, source) : KILN_OK;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--help") == 0) {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    request job = {0};
    if (parse_arguments(&job, argc, argv) != KILN_OK) {
        fprintf(stderr, "kiln-embed: %s\n%s", kiln_last_error(), usage);
        return EXIT_USAGE;
    }
    kn_expanded_source source;
    kiln_status status = embed(&job, &source);
    kn_expanded_source_release(&source);
    if (status != KILN_OK)
        fprintf(
            stderr, "%s%s\n",
            status == KILN_ERR_BAD_FORMAT || status == KILN_ERR_BUILD_FAILED ? "" : "kiln-embed: ", kiln_last_error());
    return status == KILN_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
