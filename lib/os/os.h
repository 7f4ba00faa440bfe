/* Everything that Kiln needs from the operating system. A function that returns int returns 0 or an errno value. Paths
 * and variables are UTF-8, on Windows too. */
#ifndef KN_OS_OS_H
#define KN_OS_OS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef _WIN32
/* These have the layouts of SRWLOCK, CONDITION_VARIABLE and HANDLE, so that <windows.h> need not be included. */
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
bool kn_try_lock(kn_mutex *mutex);
void kn_unlock(kn_mutex *mutex);

void kn_condition_init(kn_condition *condition);
void kn_condition_destroy(kn_condition *condition);
void kn_condition_wait(kn_condition *condition, kn_mutex *mutex);
void kn_condition_wake(kn_condition *condition);
void kn_condition_wake_one(kn_condition *condition);

/* The thread takes none of the application's asynchronous signals. */
int kn_thread_start(kn_thread *thread, void *(*run)(void *), void *user);
int kn_thread_start_with_stack(kn_thread *thread, size_t stack_bytes, void *(*run)(void *), void *user);
void kn_thread_join(kn_thread thread);
void kn_thread_yield(void);

/* Returns seconds on a monotonic clock. */
double kn_now(void);

/* Returns milliseconds since 1970. */
int64_t kn_calendar_ms(void);
void kn_sleep(double seconds);

/* The process */

long kn_process_id(void);

/* Returns how many processors the affinity mask and the CPU limit of a container or a job allow, which is at least 1.
 */
unsigned kn_processor_count(void);

/* Returns the size of the machine's memory, or the limit of a container or a job if that is lower. */
uint64_t kn_memory_bytes(void);

/* Asks for huge pages behind a large block of memory, where the system gives them on request. */
void kn_memory_prefer_huge_pages(void *memory, size_t bytes);

/* A process's generation counts the forks that led to it since kn_watch_for_fork first ran. State that carries another
 * generation is inherited: its threads are gone, and its locks may be held for ever. Asking takes no lock and makes no
 * system call. */
void kn_watch_for_fork(void);
unsigned kn_fork_generation(void);

/* A watched fork leaves this lock free in the child, so what it guards must be sound after each single store. */
extern kn_mutex kn_process_lock;

/* Returns NULL if the variable is unset or empty. */
const char *kn_env(const char *name);

/* Passes each variable to `visit` as NAME=VALUE. */
void kn_env_visit(void (*visit)(void *user, const char *setting), void *user);

/* Works like strtod, but rounds correctly on every system. */
double kn_strtod(const char *text, char **end);

const char *kn_error_text(char *text, size_t capacity, int error);
bool kn_is_terminal(FILE *stream);

/* Tells whether a read of standard input would return at once. It is always false on Windows. */
bool kn_stdin_is_ready(void);

/* Returns the system's build number on macOS, whose drivers are part of the system. Elsewhere it is empty. */
const char *kn_system_build(char *text, size_t capacity);

/* Drivers replace the application's signal handlers as they start, or on Windows its exception filter. The first `keep`
 * saves the handlers, and each `restore` puts back those that a driver has changed. Calls may nest, and overlap across
 * threads. A driver keeps a handler that mends faults. If it set that within the process's first pair of calls, it gets
 * only the faults that may be its own. Except on Windows, that pair also keeps this library from being unloaded. */
void kn_signals_keep(void);
void kn_signals_restore(void);

/* Libraries. They are never unloaded: drivers leave threads and exit handlers behind. */

/* These list the file names of the OpenCL loader and of CLBlast, best first. Each list ends with NULL. */
extern const char *const kn_opencl_library_names[];

extern const char *const kn_clblast_library_names[];

/* These tell the user what to install on this system to get the loader, and to get a driver. */
extern const char kn_opencl_loader_advice[];
extern const char kn_opencl_driver_advice[];

typedef void (*kn_function)(void);

/* Unlike Windows itself, this never looks for a bare name in the current folder. */
void *kn_library_open(const char *name);
const char *kn_library_error(void);
kn_function kn_library_function(void *library, const char *name);

/* Tells whether this process has loaded OpenCL, by any means. */
bool kn_opencl_is_loaded(void);

/* Keeps the library that holds this address from being unloaded, unless it is the one that this code is in. */
void kn_library_pin(const void *address);

/* Files */

/* Kiln has its own limit on paths, since FILENAME_MAX is only 260 on Windows. */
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

/* Checks, without writing, for the usual reasons that would make kn_file_replace fail. */
int kn_file_check_writable(const char *path);

typedef struct kn_file_facts {
    uint64_t size;
    int64_t modified; /* In nanoseconds since 1970. */
    bool is_dir;
    bool is_shared; /* Users besides the administrator and this user's group can change it. */
} kn_file_facts;

int kn_file_describe(const char *path, kn_file_facts *facts);

/* Tells whether writing one would replace the other: they are the same regular file, or name the same missing one. */
bool kn_file_is_same(const char *a, const char *b);

/* A folder gives EISDIR. */
int kn_file_size(const char *path, uint64_t *size);
int kn_file_touch(const char *path);
int kn_file_remove(const char *path);

/* Creates a file, and locks it until kn_file_close or until this process dies. It gives EEXIST if the file exists. */
int kn_file_create_locked(const char *path, int *handle);
void kn_file_close(int handle);
bool kn_file_is_locked(const char *path);

/* Opens a file for random access. With `writing` it creates a missing file, and gives EBUSY while another handle has
 * the file open for writing. The handle is -1 after a failure, and kn_file_close closes it. */
int kn_file_open_seekable(const char *path, bool writing, int *handle);
int kn_file_length(int handle, uint64_t *size);
int kn_file_read_at(int handle, uint64_t offset, void *bytes, size_t size);
int kn_file_write_at(int handle, uint64_t offset, kn_span span);
int kn_file_truncate(int handle, uint64_t size);

/* Both create the folder and any missing parents: the first for this user alone, the second with the usual
 * permissions. */
int kn_dir_create(const char *path);
int kn_dir_create_ordinary(const char *path);

/* Calls `visit` with the name of each entry, until it returns false. */
int kn_dir_visit(const char *path, bool (*visit)(void *user, const char *name), void *user);

typedef enum kn_user_dir {
    KN_USER_CACHE,
    KN_USER_STATE
} kn_user_dir;

/* Kiln's folder is `*base` followed by `*suffix`. This returns false if the user has none. */
bool kn_user_dir_find(kn_user_dir which, const char **base, const char **suffix);

/* Returns the part of the path after its last separator. */
const char *kn_path_name(const char *path);
bool kn_path_is_absolute(const char *path);

/* Resource limits */

typedef enum kn_limit {
    KN_LIMIT_FILE_BYTES,
    KN_LIMIT_ADDRESS_BYTES,
    KN_LIMIT_DATA_BYTES,
    KN_LIMIT_OPEN_FILES,
    KN_LIMIT_PROCESSES,
    KN_LIMIT_CPU_SECONDS,
    KN_LIMITS
} kn_limit;

/* Returns UINT64_MAX if there is no such limit. */
uint64_t kn_limit_get(kn_limit limit);

/* Returns false if writing this much would pass the limit on file size, for which the system ends a process. */
bool kn_stream_has_room(FILE *stream, size_t size);

/* Gets the free space for this user in a folder. It gives ENOENT if that is missing, and EROFS if it takes no files. */
int kn_dir_free_space(const char *path, uint64_t *bytes);

/* Returns the folder for temporary files, or NULL. */
const char *kn_temporary_dir(void);

/* The installed OpenCL drivers, which are found without loading any */

typedef struct kn_driver_visitor {
    /* Receives the name or path of a driver's library, as the loader would open it. */
    void (*library)(void *user, const char *name);
    /* Receives each thing that affects which drivers and devices this process gets, such as a variable or a card. */
    void (*setting)(void *user, kn_span bytes);
    /* Receives each thing that changes when a driver is installed, updated or removed. */
    void (*stamp)(void *user, kn_span bytes);
    void *user;
    /* Receives the loader's file, if that has its own folder of drivers and so is not the system's. */
    void (*loader)(void *user, const char *path);
} kn_driver_visitor;

void kn_drivers_visit(const kn_driver_visitor *visitor);

/* Returns false if the machine's cards and the names of these libraries, each of which ends with a NUL, show that no
 * driver offers a GPU. */
bool kn_drivers_may_offer_gpu(kn_span libraries);

#endif
