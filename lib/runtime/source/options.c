#include "runtime/source/options.h"

#include "base/arith.h"
#include "runtime/preprocessor/file_access.h"

#include <string.h>

#define BLANKS " \t\r\n"

/* Returns the length of the first word of the text. Quotes keep blanks within a word. */
static size_t word_length(const char *text)
{
    size_t length = 0;
    for (bool quoted = false; text[length] && (quoted || !strchr(BLANKS, text[length])); length++)
        quoted ^= text[length] == '"';
    return length;
}

bool kn_build_option_next(kn_build_option *option, const char **options)
{
    const char *start = *options + strspn(*options, BLANKS);
    option->is_define = strncmp(start, "-D", 2) == 0;
    option->text = option->is_define ? start + 2 + strspn(start + 2, BLANKS) : start;
    option->length = word_length(option->text);
    *options = option->text + option->length;
    return *start != '\0';
}

bool kn_build_option_changes_meaning(const kn_build_option *option)
{
    static const char constants[] = "-cl-single-precision-constant";
    return option->is_define ||
           (option->length == strlen(constants) && strncmp(option->text, constants, option->length) == 0);
}

kiln_status kn_refuse_file_queries(const char *define, size_t length)
{
    if (kn_pp_mentions_file_query(define, length))
        return KN_INVALID("get program: the define %.*s would have the driver look for a file", (int)length, define);
    return KILN_OK;
}

static bool reads_files(const char *option)
{
    static const char *const starts[] = {
        /* Response files, headers and search folders */
        "@", "-I", "-F", "-B", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-iprefix", "-iwith",
        "-isysroot", "-iframework", "-ivfsoverlay", "-internal-", "--include", "--imacros", "--sysroot", "--embed-dir",
        /* Configuration, modules, plug-ins, libraries and profiles */
        "--config", "-fmodule", "-fplugin", "-fpass-plugin", "-load", "-mlink-", "-fprofile-use", "-fprofile-instr-use",
        "-fprofile-sample-use", "-resource-dir", "-remap-file"};
    for (size_t i = 0; i < KN_COUNT_OF(starts); i++)
        if (strncmp(option, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/* Options such as -Wp, hand on others, and drivers differ on whether quotes hide one. */
kiln_status kn_refuse_file_option(const kn_build_option *option)
{
    for (size_t i = 0; i < option->length && !option->is_define; i++)
        if ((i == 0 || strchr(",\"'" BLANKS, option->text[i - 1])) && reads_files(option->text + i))
            return KN_INVALID("get program: the options have %.*s, whose files the cache could not follow; give "
                              "include folders to kiln-embed or kiln_source_load",
                              (int)option->length, option->text);
    return kn_refuse_file_queries(option->text, option->length);
}
