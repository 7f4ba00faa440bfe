#include "runtime/source/supplied_headers.h"

#include "base/arith.h"
#include "os/os.h"
#include "runtime/preprocessor/file_access.h"

#include <string.h>

/* The types are OpenCL C's own, so pointers to them suit its built-in functions. */
static const char stdint_text[] =
    "#ifndef KILN_STDINT_H\n#define KILN_STDINT_H\n"
    "typedef char int8_t;\ntypedef short int16_t;\ntypedef int int32_t;\ntypedef long int64_t;\n"
    "typedef uchar uint8_t;\ntypedef ushort uint16_t;\ntypedef uint uint32_t;\ntypedef ulong uint64_t;\n"
    "#define INT8_MIN SCHAR_MIN\n#define INT8_MAX SCHAR_MAX\n#define UINT8_MAX UCHAR_MAX\n"
    "#define INT16_MIN SHRT_MIN\n#define INT16_MAX SHRT_MAX\n#define UINT16_MAX USHRT_MAX\n"
    "#define INT32_MIN INT_MIN\n#define INT32_MAX INT_MAX\n#define UINT32_MAX UINT_MAX\n"
    "#define INT64_MIN LONG_MIN\n#define INT64_MAX LONG_MAX\n#define UINT64_MAX ULONG_MAX\n"
    "#define INT8_C(x) x\n#define INT16_C(x) x\n#define INT32_C(x) x\n#define INT64_C(x) x##L\n"
    "#define UINT8_C(x) x\n#define UINT16_C(x) x\n#define UINT32_C(x) x##U\n#define UINT64_C(x) x##UL\n"
    "#endif\n";

static const char stddef_text[] = "#ifndef NULL\n#define NULL 0\n#endif\n"
                                  "#ifndef offsetof\n#define offsetof(t, m) __builtin_offsetof(t, m)\n#endif\n";

/* A header is empty here if OpenCL C has its contents built in. */
static const struct {
    const char *name;
    const char *text;
} standard_headers[] = {{"stdint.h", stdint_text}, {"stddef.h", stddef_text}, {"stdbool.h", ""},
                        {"limits.h", ""},          {"float.h", ""},           {"math.h", ""},
                        {"opencl-c.h", ""},        {"opencl-c-base.h", ""}};

kiln_status kn_driver_headers_check(const char *const *driver_headers)
{
    for (const char *const *name = driver_headers; name && *name; name++)
        if (!kn_pp_is_driver_header_name(*name, strlen(*name)))
            return KN_INVALID("read source: the driver's header \"%s\" must be a relative name of letters, digits and "
                              "_-+./, without \"..\"",
                              *name);
    return KILN_OK;
}

bool kn_supplied_header_print(kn_bytes *text, const char *name, const char *const *driver_headers)
{
    for (const char *const *header = driver_headers; header && *header; header++) {
        if (strcmp(*header, name) == 0) {
            kn_bytes_print(text, KN_PP_DRIVER_INCLUDE_START "%s" KN_PP_DRIVER_INCLUDE_END "\n", name);
            return true;
        }
    }
    for (size_t i = 0; i < KN_COUNT_OF(standard_headers); i++) {
        if (strcmp(standard_headers[i].name, name) == 0) {
            kn_bytes_print(text, "#line 1 \"<%s>\"\n%s", name, standard_headers[i].text);
            return true;
        }
    }
    return false;
}

static void print_unless_shadowed(kn_bytes *out, kn_word line)
{
    kn_word name;
    char path[KN_PP_DRIVER_HEADER_BYTES];
    kn_file_facts facts;
    if (kn_pp_is_driver_include(&name, line)) {
        snprintf(path, sizeof path, "%.*s", (int)(name.end - name.start), name.start);
        if (kn_file_describe(path, &facts) == 0) {
            kn_bytes_print(out, "#error \"the current folder has a %s, which the driver would take for its own\"",
                           path);
            return;
        }
    }
    kn_bytes_append(out, line.start, (size_t)(line.end - line.start));
}

void kn_print_without_shadowed_headers(kn_bytes *out, const kn_bytes *text)
{
    const char *end = text->data + text->size;
    for (const char *at = text->data; at < end;) {
        kn_word line = {at, at};
        while (line.end < end && *line.end != '\n' && *line.end != '\r')
            line.end++;
        print_unless_shadowed(out, line);
        kn_bytes_append(out, line.end, line.end < end);
        at = line.end + (line.end < end);
    }
}
