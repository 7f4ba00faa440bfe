/* What goes to an OpenCL compiler and comes back: sources with their includes, and build logs. */
#include "fuzz.h"

#include "runtime/preprocessor/file_access.h"
#include "runtime/preprocessor/predefined.h"
#include "runtime/source/analyses.h"
#include "runtime/source/build_log.h"
#include "runtime/source/line_marks.h"
#include "runtime/source/options.h"

#include <kiln/source.h>

/* From the first of the input's files, or from its text. */
static bool expand(const kn_bytes *input, bool from_file)
{
    kiln_source_params params = KILN_SOURCE_PARAMS_INIT;
    params.include_dirs = (const char *const[]){"include", NULL};
    params.driver_headers = (const char *const[]){"z", NULL};
    params.defines = (const char *const[]){"H=\"b\"", "Q(x)=#x", NULL};
    kiln_source *source = NULL;
    memory_files_begin(input, NULL);
    kiln_status status = from_file ? kiln_source_load(&source, "dir/a", &params)
                                   : kiln_source_create(&source, "a", input->data, &params);
    memory_files_end();
    expect(status == KILN_OK ? source != NULL : status == KILN_ERR_BAD_FORMAT && !source);
    if (source)
        expect(strlen(source->text) == source->length && source->text[source->length - 1] == '\n');
    kiln_source_destroy(&source);
    return status == KILN_OK;
}

/* The input's files, as the pieces of one source. */
static void expand_pieces(const kn_bytes *input)
{
    const char *pieces[8];
    size_t count = 0;
    for (size_t at = 0; at <= input->size && count < KN_COUNT_OF(pieces); at += strlen(input->data + at) + 1)
        pieces[count++] = input->data + at;
    kiln_source *source = NULL;
    memory_files_begin(input, NULL);
    kiln_status status = kiln_source_create_from_pieces(&source, "a", pieces, NULL, count, NULL);
    memory_files_end();
    expect(status == KILN_OK ? source != NULL : status == KILN_ERR_BAD_FORMAT && !source);
    kiln_source_destroy(&source);
}

static bool run_source(kn_bytes *input)
{
    expand_pieces(input);
    return expand(input, input->size % 2);
}

static void make_source(kn_bytes *seed, size_t index)
{
    static const char *const files[][3] = {
        {"#include \"b\"\n# include <sub/c> /* two\nlines */\nkernel void k() { '\"'; \"/*\"; } // end \\\n",
         "#ifndef B\n#define B\n#include \"c\"\n#endif\n", "#pragma once\n#include \"b\"\n"},
        {"#if __has_include(\"b\")\n#include \"b\"\n#elif __has_include(<z>)\n#include <z>\n#else\n#undef B\n#endif\n",
         "#if !defined(B)\r\n#def\\\r\nine B\r\n#include \"a\"\r\n#elifndef C\r\n#endif", "#ifdef B\n#endif\n"},
        {"#ifdef A\n#undef H\n#define H <c>\n#endif\n#include H\n",
         "#define J(a, ...) Q(a##__VA_ARGS__)\n#include J(, c)\n", "c\n"},
    };
    for (size_t i = 0; index < KN_COUNT_OF(files) && i < KN_COUNT_OF(*files); i++)
        kn_bytes_append(seed, files[index][i], strlen(files[index][i]) + 1);
}

/* No line may be left that opens a file other than a driver's header, even where the quick test saw none. */
static void check_blocking(const kn_bytes *input)
{
    kn_bytes blocked = {0};
    kn_bytes copy = {0};
    expect(kn_pp_block_files(&blocked, input->data, input->size) == KILN_OK);
    const kn_bytes *text = blocked.data ? &blocked : input;
    kn_scanner scanner = kn_pp_scan(&copy, text->data, text->size);
    kn_pp_line line = {0};
    while (kn_pp_line_read(&line, &scanner)) {
        const kn_word written = {line.text.data, line.text.data + strcspn(line.text.data, "\n")};
        expect(!kn_pp_file_directive(&line) || kn_pp_is_driver_include(&(kn_word){0}, written));
    }
    expect(kn_pp_line_release(&line) == KILN_OK);
    free(copy.data);
    free(blocked.data);
}

/* The text of a program as the runtime gets it, and the same bytes as options. */
static bool run_program(kn_bytes *input)
{
    check_blocking(input);
    char name[KN_PP_NAME_BYTES];
    expect(kn_pp_find_device_macro(name, input->data, input->size) == KILN_OK);
    kn_range_reads reads;
    expect(kn_find_range_reads(&reads, input->data, input->size, "k") == KILN_OK);
    const char *options = input->data;
    for (kn_build_option option; kn_build_option_next(&option, &options);)
        kn_refuse_file_option(&option);
    return true;
}

static void make_program(kn_bytes *seed, size_t index)
{
    static const char *const texts[] = {
        "#define J(a, b...) a##b #a\nint f() { J(get_, group_id)(1); }\nkernel void k() { f(); }\n",
        "#if defined(__A) || (1 << 2) * 3u > -N ? 1 : 0\n#error\n#elifndef cl_x\nvoid k() { get_num_groups(0); "
        "}\n#endif",
        "%:inc\\\nlude H\n?\?=/**/import <a>\n#if __has_include(\"a\")\n#endif -D A=1 -Wp,-I", NULL};
    pick_text(seed, texts, index);
}

/* A log comes back whole from its stored form, and any stored log can be shown. */
static void check_stored_log(const char *log)
{
    kn_bytes text = {0};
    kn_bytes stored = {0};
    kn_bytes shown = {0};
    kn_bytes_print(&text, "#line 1 \"a.cl\"\n#line 2 \"b.h\"\n#line 1 \"x b.h\"\n#line 1 \"c\\\\d\"\n");
    expect(kn_log_hide_names(&stored, log, &text) == KILN_OK);
    expect(kn_log_show_names(&shown, stored.data, &text) == KILN_OK);
    expect(strchr(log, '\1') || strcmp(shown.data, log) == 0);
    free(text.data);
    free(stored.data);
    free(shown.data);
}

static bool run_build_log(kn_bytes *input)
{
    check_stored_log(input->data);
    kn_bytes out = {0};
    kn_bytes_append(&out, "", 0);
    kn_build_log_print(&out, input->data);
    expect(out.size == strlen(out.data) && out.size <= input->size);
    expect(!strstr(out.data, "\n\n") && !strchr(out.data, '\r'));
    expect(out.size == 0 || out.data[out.size - 1] != '\n');
    free(out.data);
    return true;
}

static void make_build_log(kn_bytes *seed, size_t index)
{
    static const char *const texts[] = {"error: a.cl:3:5 <Spelling=b.h:1:9>: no such name\r\n \nnote: b.h:1:2: here\n",
                                        "a.cl:1:1: warning: unused\nwarning: nowhere\n", NULL};
    pick_text(seed, texts, index);
}

const fuzz_target fuzz_cl_source = {"cl_source", run_source, make_source};
const fuzz_target fuzz_cl_program = {"cl_program", run_program, make_program};
const fuzz_target fuzz_build_log = {"build_log", run_build_log, make_build_log};
