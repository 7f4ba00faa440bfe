/* The calls of tool.h on POSIX systems. */
#include "os/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum {
    POLL_MILLISECONDS = 20
};

/* Another thread must not start a program while a pipe's ends can still be inherited. */
static kn_mutex start_lock = KN_MUTEX_INIT;

static int spawn(pid_t *child, const char *const *arguments, int output)
{
    char *const *words = NULL; /* posix_spawn changes none of them. */
    memcpy(&words, &arguments, sizeof words);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    int error = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO && !error; stream++)
        error = posix_spawn_file_actions_adddup2(&files, output, stream);
    if (!error)
        error = posix_spawnp(child, words[0], &files, NULL, words, environ);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

static int start(pid_t *child, int *output, const char *const *arguments)
{
    int ends[2];
    if (pipe(ends) != 0)
        return errno;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    int error = spawn(child, arguments, ends[1]);
    close(ends[1]);
    if (error)
        close(ends[0]);
    *output = ends[0];
    return error;
}

/* Returns false if `io` stopped the program before its output ended. */
static bool collect(int output, const kn_child_io *io)
{
    while (io->proceed(io->user)) {
        if (poll(&(struct pollfd){output, POLLIN, 0}, 1, POLL_MILLISECONDS) <= 0)
            continue;
        char bytes[1 << 14];
        ssize_t got = read(output, bytes, sizeof bytes);
        if (got > 0)
            io->receive(io->user, bytes, (size_t)got);
        else if (got == 0 || errno != EINTR)
            return true;
    }
    return false;
}

int kn_tool_run(const char *const *arguments, const kn_child_io *io, kn_child_end *end, int *exit_status)
{
    pid_t child = 0;
    int output = -1;
    kn_lock(&start_lock);
    int error = start(&child, &output, arguments);
    kn_unlock(&start_lock);
    if (error)
        return error;
    bool finished = collect(output, io);
    close(output);
    if (!finished)
        kill(child, SIGKILL);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    *end = !finished ? KN_CHILD_STOPPED : WIFEXITED(status) ? KN_CHILD_EXITED : KN_CHILD_CRASHED;
    *exit_status = WEXITSTATUS(status);
    return 0;
}

int kn_dir_create_temporary(char *path, size_t capacity)
{
    int length = snprintf(path, capacity, "%s/kiln-XXXXXX", kn_temporary_dir());
    if (length < 0 || (size_t)length >= capacity)
        return ENAMETOOLONG;
    return mkdtemp(path) ? 0 : errno;
}

int kn_dir_remove(const char *path)
{
    return rmdir(path) == 0 ? 0 : errno;
}

void kn_env_set(const char *name, const char *value)
{
    setenv(name, value, 1);
}

void kn_survive_file_limit(void)
{
    signal(SIGXFSZ, SIG_IGN);
}

void kn_stdin_silence(void)
{
    int ends[2];
    if (pipe(ends) != 0)
        return;
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    if (ends[0] != STDIN_FILENO && dup2(ends[0], STDIN_FILENO) >= 0)
        close(ends[0]);
}

int kn_convert_to_utf8(char **to, char *from, size_t size, kn_encoding encoding)
{
    static const char *const names[] = {"UTF-16LE", "UTF-16BE", "CP1252"};
    iconv_t converter = iconv_open("UTF-8", names[encoding]);
    if ((intptr_t)converter == -1)
        return ENOSYS;
    /* glibc stops at each byte that Windows-1252 leaves unassigned. In UTF-8 its character is 0xC2 and that byte. */
    while (iconv(converter, &from, &size, to, &(size_t){3 * size}) == (size_t)-1 && encoding == KN_WINDOWS_1252) {
        *(*to)++ = '\xC2';
        *(*to)++ = *from++;
        size--;
    }
    iconv_close(converter);
    return size > 0 ? EILSEQ : 0;
}
