/* All that Kiln asks of the operating system. A function that returns int gives 0 or an errno value. Paths
 * and variables are UTF-8 on Windows too. */
#ifndef KN_OS_OS_H
#define KN_OS_OS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef _WIN32
/* The layouts of SRWLOCK, CONDITION_VARIABLE and HANDLE, without <windows.h> and all the names that it takes. */
typedef struct kn_mutex {
    void *state;
} kn_mutex;
typedef struct kn_condition {
    void *state;
} kn_condition;
typedef void *kn_thread;
/* clang-format off */
#define KN_MUTEX_INIT {NULL}
/* clang-format on */
#else
#include <pthread.h>
typedef pthread_mutex_t kn_mutex;
typedef pthread_cond_t kn_condition;
typedef pthread_t kn_thread;
#define KN_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#endif

/* Threads and time */

void kn_mutex_init(kn_mutex *mutex);
void kn_mutex_destroy(kn_mutex *mutex);
void kn_lock(kn_mutex *mutex);
void kn_unlock(kn_mutex *mutex);

void kn_condition_init(kn_condition *condition);
void kn_condition_destroy(kn_condition *condition);
void kn_condition_wait(kn_condition *condition, kn_mutex *mutex);
void kn_condition_wake(kn_condition *condition);

/* The thread takes none of the application's asynchronous signals. */
int kn_thread_start(kn_thread *thread, void *(*run)(void *), void *user);
void kn_thread_join(kn_thread thread);

/* Seconds on a clock that never goes back. */
double kn_now(void);

/* Since 1970. */
int64_t kn_calendar_ms(void);
void kn_sleep(double seconds);

/* The process */

long kn_process_id(void);

/* At least 1. */
unsigned kn_processor_count(void);

/* After the first, the second is true in any forked child. It takes no lock and makes no system call. */
void kn_watch_for_fork(void);
bool kn_is_forked_child(void);

/* NULL if the variable is unset or empty. */
const char *kn_env(const char *name);

/* Gives each variable as NAME=VALUE. */
void kn_env_visit(void (*visit)(void *user, const char *setting), void *user);

/* strtod, correctly rounded on every system. */
double kn_strtod(const char *text, char **end);

const char *kn_error_text(char *text, size_t capacity, int error);
bool kn_is_terminal(FILE *stream);

/* Whether a read of standard input would return at once. Always false on Windows. */
bool kn_stdin_is_ready(void);

/* The system's build number where the drivers are part of the system, which is on macOS; elsewhere empty. */
const char *kn_system_build(char *text, size_t capacity);

/* Drivers replace the application's signal handlers as they start, or on Windows its exception filter. Calls may nest
 * and overlap across threads: the first `keep` notes the handlers, and each `restore` puts back those that a driver has
 * changed. */
void kn_signals_keep(void);
void kn_signals_restore(void);

/* Libraries. They are never unloaded: drivers leave threads and exit handlers behind. */

/* The names that the OpenCL loader goes by, best first, ending with NULL. */
extern const char *const kn_opencl_library_names[];

/* The same for CLBlast. */
extern const char *const kn_clblast_library_names[];

/* What to install on this system to get the loader, and to get a driver. */
extern const char kn_opencl_loader_advice[];
extern const char kn_opencl_driver_advice[];

typedef void (*kn_function)(void);

/* Windows would look for a bare name in the current folder, and this does not. */
void *kn_library_open(const char *name);
const char *kn_library_error(void);
kn_function kn_library_function(void *library, const char *name);

/* Files */

/* Room for a path. FILENAME_MAX is only 260 on Windows. */
enum {
    KN_PATH_BYTES = 4096
};

/* Reads all of a file or pipe into memory that the caller frees. A NUL follows the last byte. More than `limit` bytes
 * is EFBIG. */
int kn_file_read(const char *path, size_t limit, char **bytes, size_t *size);

typedef struct kn_span {
    const void *bytes;
    size_t size;
} kn_span;

/* Writes the parts under a new name that starts with `path`, then renames that to `path`, so that a reader sees the old
 * file or the new. `durable` also waits for the disk. A device or pipe at `path` is written directly. */
int kn_file_replace(const char *path, const kn_span *parts, size_t part_count, bool durable);

/* Tells, without writing, of the usual reasons for which kn_file_replace would fail. */
int kn_file_check_writable(const char *path);

typedef struct kn_file_facts {
    uint64_t size;
    int64_t modified; /* in nanoseconds since 1970 */
    bool is_dir;
    bool is_shared; /* other users, besides the administrator and the user's group, can change it */
} kn_file_facts;

int kn_file_describe(const char *path, kn_file_facts *facts);

/* Whether writing one would replace the other: they are one regular file, or name one that is not there yet. */
bool kn_file_is_same(const char *a, const char *b);

/* Fails for a folder. */
int kn_file_size(const char *path, uint64_t *size);
int kn_file_touch(const char *path);
int kn_file_remove(const char *path);

/* Creates a file that is held until it is closed or this process dies, however it dies. EEXIST if it is there. */
int kn_file_hold(const char *path, int *handle);
void kn_file_let_go(int handle);
bool kn_file_is_held(const char *path);

/* Opens a file to be read in parts, and with `writing` also to be written; it is then created if it is missing, and is
 * EBUSY while another has it open for that. The handle is -1 after a failure, and kn_file_let_go closes it. */
int kn_file_open_parts(const char *path, bool writing, int *handle);
int kn_file_length(int handle, uint64_t *size);
int kn_file_read_at(int handle, uint64_t offset, void *bytes, size_t size);
int kn_file_write_at(int handle, uint64_t offset, kn_span span);
int kn_file_cut(int handle, uint64_t size);

/* Both make the folder and any missing parents: the first for this user alone, the second as the user's programs do. */
int kn_dir_create(const char *path);
int kn_dir_create_ordinary(const char *path);

/* Calls `visit` with the name of each entry, until it returns false. */
int kn_dir_visit(const char *path, bool (*visit)(void *user, const char *name), void *user);

typedef enum kn_user_dir {
    KN_USER_CACHE,
    KN_USER_STATE
} kn_user_dir;

/* Kiln's folder is `*base` followed by `*suffix`. False if the user has none. */
bool kn_user_dir_find(kn_user_dir which, const char **base, const char **suffix);

/* The part of the path after its last separator. */
const char *kn_path_name(const char *path);
bool kn_path_is_absolute(const char *path);

#endif
