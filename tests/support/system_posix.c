#include "support/check.h"

#include <dlfcn.h>
#include <fcntl.h>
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

void close_and_wait_for_helpers(kiln_context **context)
{
    kiln_close(context);
    while (wait(NULL) > 0)
        continue;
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

void *library_variable(void *library, const char *name)
{
    return dlsym(library, name);
}

void unload_library(void *library)
{
    assert_int_equal(dlclose(library), 0);
}
