#include "compilers/run.h"

#include "base/file.h"
#include "base/number.h"
#include "os/tool.h"

#include <string.h>

typedef struct running {
    kn_bytes *output;
    kn_chunk *chunk;
    double deadline;
} running;

static void receive(void *user, const void *bytes, size_t size)
{
    kn_bytes_append(((running *)user)->output, bytes, size);
}

static bool proceed(void *user)
{
    const running *run = user;
    return kn_now() < run->deadline && (!run->chunk || kn_chunk_proceeds(run->chunk));
}

/* Also drops the last line end. */
static void drop_blank_lines(kn_bytes *text)
{
    char *kept = text->data;
    for (const char *line = text->data; *line; line += strspn(line, "\r\n")) {
        size_t length = strcspn(line, "\r\n");
        if (strspn(line, " \t") < length) {
            if (kept > text->data)
                *kept++ = '\n';
            kept = (char *)memmove(kept, line, length) + length;
        }
        line += length;
    }
    kn_bytes_commit(text, kept);
}

kiln_status tool_run(const char *const *arguments, kn_bytes *output, kn_chunk *chunk, double seconds)
{
    running run = {output, chunk, kn_now() + seconds};
    kn_child_end end = KN_CHILD_EXITED;
    int exit_status = 0;
    output->size = 0;
    kn_bytes_append(output, "", 0);
    KILN_TRY(
        kn_file_status(kn_tool_run(arguments, &(kn_child_io){{NULL, 0}, receive, proceed, &run}, &end, &exit_status),
                       "run", arguments[0]));
    KILN_TRY(kn_bytes_status(output));
    if (end == KN_CHILD_STOPPED)
        return KN_FAIL(KILN_ERR_TIMED_OUT, "%s did not end within %s s", arguments[0], kn_number(seconds).text);
    if (end == KN_CHILD_EXITED && exit_status == 0)
        return KILN_OK;
    drop_blank_lines(output);
    if (end == KN_CHILD_EXITED && output->size > 0)
        return kiln_fail(KILN_ERR_BUILD_FAILED, output->data);
    return KN_FAIL(KILN_ERR_BUILD_FAILED, "%s %s%s%s", arguments[0], end == KN_CHILD_EXITED ? "failed" : "crashed",
                   output->size ? ":\n" : "", output->data);
}

void tool_add_words(kn_bytes *words, char *options)
{
    for (char *at = options; *at;) {
        kn_bytes_append(words, &at, sizeof at);
        char *kept = at;
        for (bool quoted = false; *at && (quoted || *at != ' '); at++) {
            quoted ^= *at == '"';
            if (*at != '"')
                *kept++ = *at;
        }
        at += *at != '\0';
        *kept = '\0';
    }
}

static bool remove_file(void *dir, const char *name)
{
    char *path = kn_format("%s/%s", (const char *)dir, name);
    if (path)
        kn_file_remove(path);
    free(path);
    return true;
}

void tool_remove_dir(char *path)
{
    kn_dir_visit(path, remove_file, path);
    kn_dir_remove(path);
}
