#include "runtime/source/include_search.h"

#include "os/os.h"

#include <string.h>

void kn_include_print_path(kn_bytes *out, const char *neighbour, const char *name)
{
    kn_bytes_print(out, "%.*s%s", kn_path_is_absolute(name) ? 0 : (int)(kn_path_name(neighbour) - neighbour), neighbour,
                   name);
}

/* A build system cannot wait for a missing file, but the nearest folder on its path changes when it comes. */
static void note_folder(kn_bytes *watched, char *path)
{
    kn_file_facts facts;
    size_t length = 0;
    do {
        length = (size_t)(kn_path_name(path) - path);
        length -= length > 1;
        if (path[length] == '\0')
            break;
        path[length] = '\0';
    } while (length > 0 && kn_file_describe(path, &facts) != 0);
    kn_bytes_print(watched, "%s%c", length ? path : ".", '\0');
}

static bool is_file(kn_bytes *path, const kn_include_search *search)
{
    uint64_t size = 0;
    bool found = !path->failed && kn_file_size(path->data, &size) == 0;
    if (search->watched && found)
        kn_bytes_append(search->watched, path->data, path->size + 1);
    else if (search->watched && !path->failed)
        note_folder(search->watched, path->data);
    return found;
}

kn_include_location kn_include_find(kn_bytes *path, const kn_include_search *search, const char *included)
{
    kn_include_print_path(path, search->including_path ? search->including_path : "", included);
    if ((search->including_path || kn_path_is_absolute(included)) && is_file(path, search))
        return KN_INCLUDE_BESIDE;
    for (const char *const *dir = search->include_dirs; dir && *dir; dir++) {
        path->size = 0;
        kn_bytes_print(path, "%s/%s", *dir, included);
        if (is_file(path, search))
            return KN_INCLUDE_IN_DIR;
    }
    return KN_INCLUDE_NOT_FOUND;
}

char *kn_include_cut_name(kn_pp_line *line, const char *at)
{
    if (!at || (*at != '"' && *at != '<'))
        return NULL;
    char *name = line->code.data + (at - line->code.data) + 1;
    char *end = strchr(name, *at == '"' ? '"' : '>');
    if (end)
        *end = '\0';
    return end ? name : NULL;
}

kiln_status kn_answer_has_include(kn_bytes *text, kn_pp_line *line, const kn_include_search *search)
{
    static const char question[] = "__has_include";
    const char *rest = line->code.data;
    for (const char *at = strstr(rest, question); at; at = strstr(at, question)) {
        const char *start = at;
        at += strlen(question);
        char *included = kn_include_cut_name(line, at + strspn(at, " \t("));
        if (!included)
            continue;
        kn_bytes path = {0};
        bool found = kn_include_find(&path, search, included) != KN_INCLUDE_NOT_FOUND;
        kn_bytes_print(text, "%.*s(%d", (int)(start - rest), rest, found);
        free(path.data);
        KILN_TRY(kn_bytes_status(&path));
        at = rest = included + strlen(included) + 1;
    }
    kn_bytes_print(text, "%s", rest);
    kn_pp_print_line_ends(text, line);
    return KILN_OK;
}
