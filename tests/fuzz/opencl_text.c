/* What goes to an OpenCL compiler and comes back: sources with their includes, and build logs. */
#include "fuzz.h"

#include "formats/build_log.h"

#include <kiln/source.h>

/* From the first of the input's files, or from its text. */
static bool expand(const kn_bytes *input, bool from_file)
{
    kiln_source_params params = KILN_SOURCE_PARAMS_INIT;
    params.include_dirs = (const char *const[]){"include", NULL};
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

static bool run_source(kn_bytes *input)
{
    return expand(input, input->size % 2);
}

static void make_source(kn_bytes *seed, size_t index)
{
    static const char *const files[][3] = {
        {"#include \"b\"\n# include <sub/c> /* two\nlines */\nkernel void k() { '\"'; \"/*\"; } // end \\\n",
         "#ifndef B\n#define B\n#include \"c\"\n#endif\n", "#pragma once\n#include \"b\"\n"},
        {"#if __has_include(\"b\")\n#include \"b\"\n#elif __has_include(<z>)\n#include <z>\n#else\n#undef B\n#endif\n",
         "#if !defined(B)\r\n#def\\\r\nine B\r\n#include \"a\"\r\n#elifndef C\r\n#endif", "#ifdef B\n#endif\n"},
    };
    for (size_t i = 0; index < KN_COUNT_OF(files) && i < KN_COUNT_OF(*files); i++)
        kn_bytes_append(seed, files[index][i], strlen(files[index][i]) + 1);
}

static bool run_build_log(kn_bytes *input)
{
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
const fuzz_target fuzz_build_log = {"build_log", run_build_log, make_build_log};
