/* Running the helper on POSIX systems, and the helper's own side of the channel. */
#include "os/process/posix_spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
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
    PARENT_POLL_MILLISECONDS = 500,
    LOWEST_PRIORITY = 19
};

static const double reap_seconds = 2; /* A child that is stuck in the kernel must not hang its parent. */

static void close_end(int end)
{
    if (end >= 0)
        close(end);
}

/* Both ends lie above the descriptors that `spawn` sets, which an application may have closed. */
static int open_socket(int *own_end, int *childs_end)
{
    int ends[2] = {-1, -1};
    int error = open_channel(ends);
    for (int i = 0; i < 2 && !error; i++) {
        int low = ends[i];
        if (low > CHANNEL)
            continue;
        ends[i] = fcntl(low, F_DUPFD_CLOEXEC, CHANNEL + 1);
        error = ends[i] < 0 ? errno : 0;
        close(low);
    }
    *own_end = ends[0];
    *childs_end = ends[1];
    return error;
}

static int spawn(pid_t *child, const char *path, const char *argument, const kn_spawned *ends)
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
    int error = posix_spawn_file_actions_adddup2(&files, ends->channel, CHANNEL);
    for (int stream = 0; stream < STDERR_FILENO && !error; stream++)
        error = posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
    if (!error)
        error = posix_spawn_file_actions_adddup2(&files, ends->messages, STDERR_FILENO);
    if (!error && ends->output >= 0)
        error = posix_spawn_file_actions_adddup2(&files, ends->output, STDOUT_FILENO);
    if (!error)
        error = posix_spawn(child, program, &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

int kn_spawn(kn_spawned *child, const char *path, const char *argument, bool keeps_output)
{
    kn_spawned far = *child = (kn_spawned){0, -1, -1, -1};
    int error = open_socket(&child->channel, &far.channel);
    if (!error)
        error = open_socket(&child->messages, &far.messages);
    if (!error && keeps_output)
        error = open_socket(&child->output, &far.output);
    if (!error)
        error = spawn(&child->id, path, argument, &far);
    kn_spawned_close(&far);
    return error;
}

void kn_spawned_close(const kn_spawned *child)
{
    close_end(child->channel);
    close_end(child->messages);
    close_end(child->output);
}

size_t kn_spawned_send(const kn_spawned *child, const void *bytes, size_t size)
{
    ssize_t put = send(child->channel, bytes, size, SEND_QUIETLY | MSG_DONTWAIT);
    return put > 0 ? (size_t)put : 0;
}

bool kn_spawned_reap(const kn_spawned *child, int *status)
{
    pid_t reaped = 0;
    for (double start = kn_now();
         (reaped = waitpid(child->id, status, WNOHANG)) == 0 && kn_now() - start < reap_seconds;)
        kn_sleep(1e-4 + (kn_now() - start) / 8);
    return reaped > 0;
}

kn_child_end kn_end_by_signal(int number)
{
    bool from_outside = number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP ||
                        number == SIGXFSZ || number == SIGXCPU;
    return from_outside ? KN_CHILD_KILLED : KN_CHILD_CRASHED;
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
static bool exchange(const kn_spawned *child, const kn_child_io *io, kn_watch *watch, kn_child_report *report)
{
    for (size_t sent = 0; io->proceed(io->user) && kn_watch_allows(watch);) {
        take_messages(child->messages, report);
        struct pollfd waiting = {child->channel, sent < io->request.size ? POLLIN | POLLOUT : POLLIN, 0};
        if (poll(&waiting, 1, POLL_MILLISECONDS) <= 0)
            continue;
        if (waiting.revents & POLLOUT)
            sent += kn_spawned_send(child, (const char *)io->request.bytes + sent, io->request.size - sent);
        char bytes[1 << 14];
        ssize_t got = recv(child->channel, bytes, sizeof bytes, MSG_DONTWAIT);
        if (got > 0)
            io->receive(io->user, bytes, (size_t)got);
        else if (got == 0 || (errno != EAGAIN && errno != EINTR))
            return true;
    }
    return false;
}

/* A child that leaves no status to read counts as having exited. */
int kn_child_run(const char *path, const char *argument, const kn_child_io *io, double seconds, kn_child_report *report)
{
    *report = (kn_child_report){0};
    kn_spawned child;
    int error = kn_spawn(&child, path, argument, false);
    if (!error) {
        kn_watch watch = kn_watch_start(child.id, seconds);
        bool finished = exchange(&child, io, &watch, report);
        if (!finished)
            kill(-child.id, SIGKILL);
        int status = 0;
        bool by_signal = kn_spawned_reap(&child, &status) && WIFSIGNALED(status);
        report->end = !finished ? watch.end : by_signal ? kn_end_by_signal(WTERMSIG(status)) : KN_CHILD_EXITED;
        take_messages(child.messages, report);
    }
    kn_spawned_close(&child);
    return error;
}

/* The listing's own descriptor is among those listed, and is the only one that closes at an exec. */
static bool close_if_inherited(void *unused, const char *name)
{
    (void)unused;
    int file = (int)strtol(name, NULL, 10);
    if (file > CHANNEL && fcntl(file, F_GETFD) == 0)
        close(file);
    return true;
}

static pid_t parent;

void kn_child_begin(void)
{
    parent = getppid();
    const struct rlimit no_core_dumps = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core_dumps);
    fcntl(CHANNEL, F_SETFD, FD_CLOEXEC);
    kn_dir_visit("/dev/fd", close_if_inherited, NULL);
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

/* A process that the parent has forked keeps the channel open. */
static void *await_hang_up(void *unused)
{
    while (poll(&(struct pollfd){CHANNEL, POLLIN, 0}, 1, PARENT_POLL_MILLISECONDS) <= 0 && getppid() == parent)
        continue;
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

int kn_child_detach(bool *is_copy)
{
    pid_t copy = fork();
    *is_copy = copy == 0;
    if (!*is_copy)
        return copy < 0 ? errno : 0;
    dup2(STDOUT_FILENO, STDERR_FILENO);
    close(CHANNEL);
    setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
    return 0;
}

void kn_child_end_after(unsigned seconds)
{
    alarm(seconds);
}
