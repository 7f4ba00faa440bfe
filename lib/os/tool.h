/* System calls that Kiln's programs may make, and the library must not. */
#ifndef KN_OS_TOOL_H
#define KN_OS_TOOL_H

#include "os/child.h"

/* Runs the program that arguments[0] names, which is looked for on the path, until it ends or is stopped. The list ends
 * with NULL, and no shell sees it. The program has no input; `io` receives its output and its messages. ENOENT if there
 * is no such program. `exit_status` is set if it exited. */
int kn_tool_run(const char *const *arguments, const kn_child_io *io, kn_child_end *end, int *exit_status);

/* Makes a new folder among the temporary files, for this user alone. */
int kn_dir_create_temporary(char *path, size_t capacity);

/* The folder must be empty. */
int kn_dir_remove(const char *path);

/* Replaces standard input with one that never has a byte and never ends. It does nothing on Windows. */
void kn_stdin_silence(void);

/* Makes any write past the limit on a file's size fail with EFBIG, where it would end this process. */
void kn_survive_file_limit(void);

/* Sets a variable for this process, its later libraries and its children. No other thread may be reading a variable. */
void kn_env_set(const char *name, const char *value);

typedef enum kn_encoding {
    KN_UTF16_LE,
    KN_UTF16_BE,
    KN_WINDOWS_1252 /* Its five unassigned bytes stand for the control characters with their numbers, as on Windows. */
} kn_encoding;

/* Converts text to UTF-8 with the system's library, and moves `*to` past the result, which needs room for three times
 * `size`. Gives EILSEQ after the text before a broken character, and ENOSYS if the system lacks the conversion. */
int kn_convert_to_utf8(char **to, char *from, size_t size, kn_encoding encoding);

#endif
