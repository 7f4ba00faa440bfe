/* The outline of a program: a line for each kernel, with all that the driver would say of it. */
#include "runtime/program/program.h"

#include "base/scanner.h"
#include "runtime/preprocessor/file_access.h"

#include <inttypes.h>

enum {
    HAS_CODE,
    ARG_COUNT,
    MAX_GROUP_SIZE,
    PREFERRED_MULTIPLE,
    REQUIRED_GROUP,
    LOCAL_BYTES = REQUIRED_GROUP + 3,
    PRIVATE_BYTES,
    NUMBERS
};

void kn_outline_print(kn_bytes *text, const kn_executable *executable)
{
    for (size_t i = 0; i < executable->kernel_count; i++) {
        const kiln_kernel *kernel = &executable->kernels[i];
        const size_t *group = kernel->required_group;
        kn_bytes_print(text, "* %s %d %u %zu %zu %zu %zu %zu %" PRIu64 " %" PRIu64 "\n", kernel->name,
                       (int)atomic_load(&kernel->is_kept), (unsigned)kernel->arg_count, kernel->max_group_size,
                       kernel->preferred_multiple, group[0], group[1], group[2], (uint64_t)kernel->own_local_bytes,
                       (uint64_t)kernel->private_bytes);
    }
}

/* The outline comes first among the signatures. */
static bool has_outline(kn_span signatures)
{
    return signatures.size > 0 && *(const char *)signatures.bytes == '*';
}

bool kn_outline_has_code(kn_span signatures, const char *kernel)
{
    char *line = kn_format("* %s 1 ", kernel);
    bool has_code = !has_outline(signatures) || (line && kn_text_has(signatures.bytes, signatures.size, line));
    free(line);
    return has_code;
}

static bool next_outline_line(kn_scanner *scanner)
{
    kn_word word;
    return kn_scanner_next_line(scanner) && kn_scanner_next_word(scanner, &word) && kn_word_is(word, "*");
}

static kiln_status parse_kernel(kiln_kernel *kernel, kn_scanner *scanner)
{
    kn_word word;
    kn_scanner_next_word(scanner, &word);
    kernel->name = kn_format("%.*s", (int)(word.end - word.start), word.start);
    if (!kernel->name)
        return KILN_ERR_OUT_OF_MEMORY;
    int64_t numbers[NUMBERS];
    for (int i = 0; i < NUMBERS; i++) {
        kn_scanner_next_word(scanner, &word);
        KILN_TRY(kn_scan_integer(scanner, &numbers[i], word, "a limit", i == PREFERRED_MULTIPLE || i == MAX_GROUP_SIZE,
                                 i == ARG_COUNT ? UINT16_MAX : INT32_MAX));
    }
    kernel->is_kept = numbers[HAS_CODE] != 0;
    kernel->arg_count = (cl_uint)numbers[ARG_COUNT];
    kernel->max_group_size = (size_t)numbers[MAX_GROUP_SIZE];
    kernel->preferred_multiple = (size_t)numbers[PREFERRED_MULTIPLE];
    for (int axis = 0; axis < 3; axis++)
        kernel->required_group[axis] = (size_t)numbers[REQUIRED_GROUP + axis];
    kernel->own_local_bytes = (cl_ulong)numbers[LOCAL_BYTES];
    kernel->private_bytes = (cl_ulong)numbers[PRIVATE_BYTES];
    return KN_NEW(kernel->parameters, kernel->arg_count);
}

static kiln_status parse_kernels(kn_executable *executable, kiln_context *context, kn_bytes *text)
{
    kn_scanner scanner;
    KILN_TRY(kn_scanner_init(&scanner, text, "signatures"));
    size_t count = 0;
    for (kn_scanner ahead = scanner; next_outline_line(&ahead);)
        count++;
    KILN_TRY(KN_NEW(executable->kernels, count));
    while (next_outline_line(&scanner)) {
        kiln_kernel *kernel = &executable->kernels[executable->kernel_count++];
        kernel->context = context;
        kn_mutex_init(&kernel->lock);
        KILN_TRY(parse_kernel(kernel, &scanner));
    }
    return KILN_OK;
}

kiln_status kn_outline_parse(kn_executable *executable, kiln_context *context, kn_span signatures)
{
    if (!has_outline(signatures))
        return KILN_OK;
    kn_bytes text = {0};
    kn_bytes_append(&text, signatures.bytes, signatures.size);
    kiln_status status = kn_bytes_status(&text);
    if (status == KILN_OK)
        status = parse_kernels(executable, context, &text);
    free(text.data);
    if (status != KILN_OK)
        kn_executable_release(executable, context);
    return status;
}
