/* Within lib/os: what each system supplies to the files that all systems share, and what those offer in return. */
#ifndef KN_OS_SYSTEM_H
#define KN_OS_SYSTEM_H

#include "os/drivers.h"

/* Each system's open files. A handle is never negative. */

enum {
    KN_RAW_MOST_BYTES = 1 << 30 /* in one read or write: macOS refuses 2 GiB, and Windows counts in 32 bits */
};

/* `size` is -1 unless it is a regular file. */
int kn_raw_open(const char *path, int *file, int64_t *size);

/* EEXIST if it is there. Where permissions are not inherited from the folder, it gets those of `model`, if any. */
int kn_raw_create(const char *path, const char *model, int *file);

/* Opens what must be written to and not replaced, such as a pipe. For anything else `file` is -1. */
int kn_raw_open_stream(const char *path, int *file);

/* Both may do less than they are asked. Reading nothing means the end. */
int kn_raw_read(int file, void *bytes, size_t size, size_t *done);
int kn_raw_write(int file, const void *bytes, size_t size, size_t *done);
int kn_raw_seek(int file, uint64_t offset);
int kn_raw_close(int file, bool durable);

/* On POSIX systems: false if writing so much would pass the limit on a file's size, and so raise SIGXFSZ. */
bool kn_raw_has_room(int file, size_t size);

/* Each system's names. */

typedef struct kn_raw_identity {
    uint64_t volume;
    uint64_t number;
    bool is_regular;
} kn_raw_identity;

bool kn_raw_identify(const char *path, kn_raw_identity *identity);
bool kn_raw_names_match(const char *a, const char *b);

/* The full path with no links in it, for the caller to free. NULL if there is no such file. */
char *kn_raw_resolve(const char *path);

/* In one step, over any file at `to`. */
int kn_raw_rename(const char *from, const char *to);

/* One folder. EEXIST if the name is taken. */
int kn_raw_make_dir(const char *path, bool is_private);

/* Whether it is a regular file that belongs to the administrator or to the owner of `other`. */
bool kn_raw_is_owned_like(const char *path, const char *other);

/* Each system's loaded code. */

/* The file of the library that holds this code, and that of the running program. */
bool kn_library_path(char path[KN_PATH_BYTES]);
bool kn_program_path(char path[KN_PATH_BYTES]);

/* Libraries are counted in the order of loading. False if the address is in none. */
size_t kn_module_count(void);
bool kn_module_find(uintptr_t address, size_t *index, bool *is_llvm);

/* On Linux: the file of the loader that this process has or would get, and the folder of drivers that it was built
 * with. False if either is unknown. */
bool kn_loader_find_vendors(char loader[KN_PATH_BYTES], char vendors[KN_PATH_BYTES]);

/* Shared. */

/* False if the file ends first. */
bool kn_raw_read_all(int file, void *bytes, size_t size);
int kn_raw_write_all(int file, kn_span span);

/* The folder that the path is in, for the caller to free. NULL without memory. */
char *kn_path_dir(const char *path);
bool kn_path_is_separator(char letter);

/* Copies the next item of a list such as PATH, and moves on. False at the end, or if the list is NULL. */
bool kn_path_list_next(char item[KN_PATH_BYTES], const char **list);

void kn_stamp_file(const kn_driver_visitor *visitor, const char *path);
void kn_stamp_text(const kn_driver_visitor *visitor, const char *text);

/* The list ends with NULL. */
void kn_visit_variables(const kn_driver_visitor *visitor, const char *const *names);

/* Visits those that are set of the variables that choose, order or alter a driver's devices. */
void kn_visit_device_variables(const kn_driver_visitor *visitor);
void kn_visit_setting(const kn_driver_visitor *visitor, const char *text);

/* The first call notes which libraries came before any driver. The caller holds one lock around both. */
void kn_note_modules(void);
bool kn_is_drivers_code(uintptr_t address);

#endif
