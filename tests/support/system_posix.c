#include "support/check.h"

#include "runtime/isolation/protocol.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>

/* The helpers that detach themselves then become this process's children. */
__attribute__((constructor)) static void adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
}
#endif

/* The driver's process of a context that is still open would never end. */
static bool holds_a_driver(const char *id)
{
    char words[KN_PATH_BYTES + sizeof KN_DRIVE_ARGUMENT] = "";
    snprintf(words, sizeof words, "/proc/%.20s/cmdline", id);
    int file = open(words, O_RDONLY);
    memset(words, 0, sizeof words);
    bool is_read = file >= 0 && read(file, words, sizeof words - 2) > 0;
    if (file >= 0)
        close(file);
    return is_read && strcmp(words + strlen(words) + 1, KN_DRIVE_ARGUMENT) == 0;
}

/* Waiting for a process that is no child fails at once. */
static bool wait_for_helper(void *unused, const char *id)
{
    (void)unused;
    pid_t process = (pid_t)strtol(id, NULL, 10);
    if (process > 0 && !holds_a_driver(id))
        waitpid(process, NULL, 0);
    return true;
}

void close_and_wait_for_helpers(kiln_context **context)
{
    kiln_close(context);
    kn_dir_visit("/proc", wait_for_helper, NULL);
}

void change_dir(const char *path)
{
    require(chdir(path) == 0, "cannot enter %s", path);
}

char *current_dir(void)
{
    char *path = test_alloc(KN_PATH_BYTES, 1);
    require(getcwd(path, KN_PATH_BYTES), "there is no current folder");
    return path;
}

void backdate(const char *path, int64_t seconds)
{
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){{seconds, 0}, {seconds, 0}}, 0), 0);
}

bool is_private(const char *dir)
{
    struct stat facts;
    return stat(dir, &facts) == 0 && (facts.st_mode & 0777) == 0700;
}

void let_everyone_write(const char *dir)
{
    assert_int_equal(chmod(dir, 0777), 0);
}

/* The file has no name of its own, so nothing is left behind. */
void *share_with_children(const char *variable, size_t bytes)
{
    char path[64] = "/tmp/kiln-test-XXXXXX";
    int file = mkstemp(path);
    require(file >= 0 && unlink(path) == 0 && ftruncate(file, (off_t)bytes) == 0, "cannot make %s", path);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    require(memory != MAP_FAILED, "cannot map %s", path);
    snprintf(path, sizeof path, "/proc/%ld/fd/%d", (long)getpid(), file);
    kn_env_set(variable, path);
    return memory;
}

void *library_variable(void *library, const char *name)
{
    return dlsym(library, name);
}

void unload_library(void *library)
{
    assert_int_equal(dlclose(library), 0);
}
