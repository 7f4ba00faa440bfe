#include "private_names.h"

#include "base/arith.h"
#include "base/memory.h"
#include "os/os.h"

#include <string.h>

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

/* The length of the variable's value, less a closing separator, if the text starts with it as whole parts of a path. */
static size_t match_variable(const char *text, const char *variable)
{
    const char *value = kn_env(variable);
    size_t length = value ? strlen(value) : 0;
    while (length > 0 && is_separator(value[length - 1]))
        length--;
    return length > 0 && strncmp(text, value, length) == 0 && strchr("/\\:;,'\") \n", text[length]) ? length : 0;
}

/* Of a folder that holds every user's home. */
static size_t match_any_home(const char *text)
{
    static const char *const parents[] = {"/home/", "/Users/", "\\Users\\"};
    for (size_t i = 0; i < KN_COUNT_OF(parents); i++)
        if (strncmp(text, parents[i], strlen(parents[i])) == 0)
            return strlen(parents[i]) + strcspn(text + strlen(parents[i]), "/\\\n");
    return 0;
}

void cli_add_scrubbed(cJSON *object, const char *key, const char *text)
{
    kn_bytes clean = {0};
    for (const char *at = text; *at;) {
        size_t home = match_variable(at, "HOME");
        home = home ? home : match_variable(at, "USERPROFILE");
        home = home ? home : match_any_home(at);
        size_t user = 0;
        if (at > text && is_separator(at[-1]))
            user = KN_MAX(match_variable(at, "USER"), match_variable(at, "USERNAME"));
        kn_bytes_print(&clean, "%.*s", home || user ? 4 : 1, home ? "~" : user ? "USER" : at);
        at += home ? home : KN_MAX(user, 1);
    }
    cJSON_AddStringToObject(object, key, clean.data && !clean.failed ? clean.data : "");
    free(clean.data);
}
