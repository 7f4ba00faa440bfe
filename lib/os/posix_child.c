/* Running the helper on POSIX systems, and the helper's own side of the channel. */
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron()) /* A library cannot link to the variable. */
#define SEND_QUIETLY 0
#define SPAWN_CLEANLY POSIX_SPAWN_CLOEXEC_DEFAULT

/* These flags are not set atomically, so SPAWN_CLEANLY keeps one thread's channel from another thread's child. */
static int open_channel(int ends[2])
{
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return errno;
    for (int i = 0; i < 2; i++) {
        fcntl(ends[i], F_SETFD, FD_CLOEXEC);
        setsockopt(ends[i], SOL_SOCKET, SO_NOSIGPIPE, &(int){1}, sizeof(int));
    }
    /* Sending ignores MSG_DONTWAIT here. */
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    return 0;
}
#else
extern char **environ;
#define SEND_QUIETLY MSG_NOSIGNAL
#define SPAWN_CLEANLY 0

static int open_channel(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? 0 : errno;
}
#endif

enum {
    CHANNEL = 3, /* The child's descriptor. It is no standard stream, since drivers print to those. */
    POLL_MILLISECONDS = 20,
    MESSAGE_READS = 32,
    MAX_INHERITED_FILES = 1 << 16,
    LOWEST_PRIORITY = 19,
    REAP_TRIES = 2000 /* Tries are 1 ms apart. A child that is stuck in the kernel must not hang its parent. */
};

/* The child's end is above the descriptors that `spawn` sets, which an application may have closed. */
static int open_messages(int ends[2])
{
    int error = open_channel(ends);
    if (error || ends[1] > CHANNEL)
        return error;
    int low = ends[1];
    ends[1] = fcntl(low, F_DUPFD_CLOEXEC, CHANNEL + 1);
    error = ends[1] < 0 ? errno : 0;
    close(low);
    return error;
}

static int spawn(pid_t *child, const char *path, const char *argument, int channel, int messages)
{
    char program[KN_PATH_BYTES];
    char word[64];
    snprintf(program, sizeof program, "%s", path);
    snprintf(word, sizeof word, "%s", argument);
    char *const arguments[] = {program, word, NULL};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    /* The child gets its own process group, so that stopping it also stops the linker that a driver runs. */
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | SPAWN_CLEANLY);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    int error = posix_spawn_file_actions_adddup2(&files, channel, CHANNEL);
    for (int stream = 0; stream < STDERR_FILENO && !error; stream++)
        error = posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
    if (!error)
        error = posix_spawn_file_actions_adddup2(&files, messages, STDERR_FILENO);
    if (!error)
        error = posix_spawn(child, program, &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

/* The number of reads is bounded, so that a child that never stops printing is still timed. */
static void take_messages(int messages, kn_child_report *report)
{
    char bytes[1 << 14];
    ssize_t got = 0;
    for (int i = 0; i < MESSAGE_READS && (got = recv(messages, bytes, sizeof bytes, MSG_DONTWAIT)) > 0; i++)
        kn_child_add_messages(report, bytes, (size_t)got);
}

/* Returns false if the exchange was stopped before the child closed its end. */
static bool exchange(int channel, int messages, const kn_child_io *io, kn_watch *watch, kn_child_report *report)
{
    for (size_t sent = 0; kn_watch_proceeds(watch, io);) {
        take_messages(messages, report);
        struct pollfd waiting = {channel, sent < io->request.size ? POLLIN | POLLOUT : POLLIN, 0};
        if (poll(&waiting, 1, POLL_MILLISECONDS) <= 0)
            continue;
        if (waiting.revents & POLLOUT) {
            ssize_t put = send(channel, (const char *)io->request.bytes + sent, io->request.size - sent,
                               SEND_QUIETLY | MSG_DONTWAIT);
            sent += put > 0 ? (size_t)put : 0;
        }
        char bytes[1 << 14];
        ssize_t got = recv(channel, bytes, sizeof bytes, MSG_DONTWAIT);
        if (got > 0)
            io->receive(io->user, bytes, (size_t)got);
        else if (got == 0 || (errno != EAGAIN && errno != EINTR))
            return true;
    }
    return false;
}

/* An application that reaps or ignores its children leaves no status to read, which counts as an exit. */
static kn_child_end reap(pid_t child)
{
    int status = 0;
    for (int i = 0; i < REAP_TRIES && waitpid(child, &status, WNOHANG) == 0; i++)
        kn_sleep(0.001);
    if (!WIFSIGNALED(status))
        return KN_CHILD_EXITED;
    int number = WTERMSIG(status);
    bool from_outside = number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP ||
                        number == SIGXFSZ || number == SIGXCPU;
    return from_outside ? KN_CHILD_KILLED : KN_CHILD_CRASHED;
}

static void close_end(int end)
{
    if (end >= 0)
        close(end);
}

int kn_child_run(const char *path, const char *argument, const kn_child_io *io, double seconds, kn_child_report *report)
{
    *report = (kn_child_report){0};
    int channel[2] = {-1, -1};
    int messages[2] = {-1, -1};
    pid_t child = 0;
    int error = open_channel(channel);
    if (!error)
        error = open_messages(messages);
    if (!error)
        error = spawn(&child, path, argument, channel[1], messages[1]);
    close_end(channel[1]);
    close_end(messages[1]);
    if (!error) {
        kn_watch watch = kn_watch_start(child, seconds);
        bool finished = exchange(channel[0], messages[0], io, &watch, report);
        if (!finished)
            kill(-child, SIGKILL);
        kn_child_end end = reap(child);
        report->end = finished ? end : watch.end;
        take_messages(messages[0], report);
    }
    close_end(channel[0]);
    close_end(messages[0]);
    return error;
}

void kn_child_begin(void)
{
    const struct rlimit no_core_dumps = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core_dumps);
    fcntl(CHANNEL, F_SETFD, FD_CLOEXEC);
}

bool kn_child_read(void *bytes, size_t size)
{
    return kn_raw_read_all(CHANNEL, bytes, size);
}

bool kn_child_write(const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = send(CHANNEL, (const char *)bytes + done, size - done, SEND_QUIETLY);
        if (put < 0 && errno != EINTR)
            return false;
        done += put > 0 ? (size_t)put : 0;
    }
    return true;
}

static void *await_hang_up(void *unused)
{
    char byte = 0;
    kn_child_read(&byte, 1);
    kill(-getpid(), SIGKILL);
    return unused;
}

void kn_child_follow_parent(void)
{
    kn_thread watcher;
    if (kn_thread_start(&watcher, await_hang_up, NULL) == 0)
        pthread_detach(watcher);
}

const bool kn_child_can_detach = true;

/* A pipe of the application's that stayed open would keep its reader waiting. */
int kn_child_detach(bool *is_copy)
{
    pid_t copy = fork();
    *is_copy = copy == 0;
    if (!*is_copy)
        return copy < 0 ? errno : 0;
    dup2(STDOUT_FILENO, STDERR_FILENO);
    uint64_t limit = kn_limit_get(KN_LIMIT_OPEN_FILES);
    for (int file = CHANNEL; file < MAX_INHERITED_FILES && (uint64_t)file < limit; file++)
        close(file);
    setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
    return 0;
}

void kn_child_end_after(unsigned seconds)
{
    alarm(seconds);
}
