/* The private interface of lib/os: the primitives that each system supplies, and the helpers that all systems share. */
#ifndef KN_OS_SYSTEM_H
#define KN_OS_SYSTEM_H

#include "os/child.h"

/* Open files. A handle is never negative. */

enum {
    /* The limit for one read or write: macOS refuses 2 GiB, and Windows counts in 32 bits. */
    KN_RAW_MAX_BYTES = 1 << 30
};

/* `size` is -1 unless it is a regular file. */
int kn_raw_open(const char *path, int *file, int64_t *size);

/* Gives EEXIST if the file exists. Where permissions are not inherited, the file gets those of `model`, if that
 * exists. */
int kn_raw_create(const char *path, const char *model, int *file);

/* Opens a path that must be written to and not replaced, such as a pipe. For any other path, `file` becomes -1. */
int kn_raw_open_stream(const char *path, int *file);

/* Both may do less than they are asked. Reading nothing means the end. */
int kn_raw_read(int file, void *bytes, size_t size, size_t *done);
int kn_raw_write(int file, const void *bytes, size_t size, size_t *done);
int kn_raw_seek(int file, uint64_t offset);
int kn_raw_close(int file, bool durable);

/* File names */

typedef struct kn_raw_identity {
    uint64_t volume;
    uint64_t number;
    bool is_regular;
} kn_raw_identity;

bool kn_raw_identify(const char *path, kn_raw_identity *identity);
bool kn_raw_names_match(const char *a, const char *b);

/* Returns the full path with no links in it, which the caller frees, or NULL if there is no such file. */
char *kn_raw_resolve(const char *path);

/* Renames atomically, replacing any file at `to`. */
int kn_raw_rename(const char *from, const char *to);

/* Creates one folder, without its parents. It gives EEXIST if the name is taken. */
int kn_raw_make_dir(const char *path, bool is_private);

/* Tells whether `path` is a regular file that belongs to the administrator or to the owner of `other`. */
bool kn_raw_is_owned_like(const char *path, const char *other);

/* Loaded code */

/* These get the path of the library that holds this code, and that of the running program. */
bool kn_library_path(char path[KN_PATH_BYTES]);
bool kn_program_path(char path[KN_PATH_BYTES]);

/* Libraries are numbered in the order of loading. kn_module_find returns false if the address is in none. */
size_t kn_module_count(void);
bool kn_module_find(uintptr_t address, size_t *index, bool *is_llvm);

/* Helpers that all systems share */

/* Returns false if the file ends first. */
bool kn_raw_read_all(int file, void *bytes, size_t size);
int kn_raw_write_all(int file, kn_span span);

/* Returns the folder that the path is in, which the caller frees, or NULL if memory runs out. */
char *kn_path_dir(const char *path);

/* Copies the next item of a list such as PATH, and advances. It returns false at the end, or if the list is NULL. */
bool kn_path_list_next(char item[KN_PATH_BYTES], const char **list);

void kn_stamp_file(const kn_driver_visitor *visitor, const char *path);
void kn_stamp_text(const kn_driver_visitor *visitor, const char *text);

/* The list ends with NULL. */
void kn_visit_variables(const kn_driver_visitor *visitor, const char *const *names);

/* Visits each variable that is set and that selects, orders or alters a driver's devices. */
void kn_visit_device_variables(const kn_driver_visitor *visitor);
void kn_visit_setting(const kn_driver_visitor *visitor, const char *text);

/* kn_note_modules records whose the libraries are that were loaded since its last call. Until then they count as
 * the drivers'. The caller holds one lock around both. */
void kn_note_modules(bool are_drivers);
bool kn_is_drivers_code(uintptr_t address);

/* Updates the last sample. `process` is an id, or on Windows a handle. A process that cannot be examined is not
 * runnable. */
void kn_activity_sample(kn_process_activity *activity, intptr_t process);

#endif
