/* A resident child on POSIX systems. */
#include "os/process/posix_spawn.h"
#include "os/process/resident.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct kn_resident {
    kn_spawned spawned;
    struct pollfd watched[3]; /* The channel, and those of the two streams that the child has not closed. */
};

#define SIGNAL(name, is_crash) \
    {                          \
#name, name, is_crash  \
    }

static const struct {
    const char *name;
    int number;
    bool is_crash;
} signals[] = {SIGNAL(SIGSEGV, true),  SIGNAL(SIGBUS, true),   SIGNAL(SIGFPE, true),  SIGNAL(SIGILL, true),
               SIGNAL(SIGABRT, true),  SIGNAL(SIGTRAP, true),  SIGNAL(SIGSYS, true),  SIGNAL(SIGKILL, false),
               SIGNAL(SIGTERM, false), SIGNAL(SIGINT, false),  SIGNAL(SIGHUP, false), SIGNAL(SIGQUIT, false),
               SIGNAL(SIGPIPE, false), SIGNAL(SIGXFSZ, false), SIGNAL(SIGXCPU, false)};

int kn_resident_start(kn_resident **child, const char *path, const char *argument)
{
    kn_resident *made = *child = calloc(1, sizeof **child);
    if (!made)
        return ENOMEM;
    int error = kn_spawn(&made->spawned, path, argument, true);
    if (error) {
        kn_resident_destroy(made);
        *child = NULL;
        return error;
    }
    made->watched[0] = (struct pollfd){made->spawned.channel, 0, 0};
    made->watched[1] = (struct pollfd){made->spawned.messages, POLLIN, 0};
    made->watched[2] = (struct pollfd){made->spawned.output, POLLIN, 0};
    return 0;
}

void kn_resident_send(kn_resident *child, kn_span bytes)
{
    if (kn_spawned_send(&child->spawned, bytes.bytes, bytes.size) < bytes.size)
        kn_resident_stop(child);
}

intptr_t kn_resident_process(const kn_resident *child)
{
    return child->spawned.id;
}

size_t kn_resident_relay(kn_resident *child, bool is_error, char *bytes, size_t capacity)
{
    ssize_t got = recv(is_error ? child->spawned.messages : child->spawned.output, bytes, capacity, MSG_DONTWAIT);
    if (got <= 0)
        return 0;
    kn_raw_write_all(is_error ? STDERR_FILENO : STDOUT_FILENO, (kn_span){bytes, (size_t)got});
    return (size_t)got;
}

/* Returns false if the child has been reaped, after which its id may be another process's. */
static bool peek(const kn_resident *child, bool *has_ended)
{
    siginfo_t info = {0};
    bool exists = waitid(P_PID, (id_t)child->spawned.id, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
    *has_ended = !exists || info.si_pid != 0;
    return exists;
}

/* Only a hang-up of the channel counts. The channel may outlive the child, in a process that was forked as it started.
 */
bool kn_resident_await(kn_resident *child, double seconds)
{
    if (poll(child->watched, 3, (int)(1e3 * seconds)) > 0) {
        for (int i = 1; i < 3; i++)
            child->watched[i].fd = child->watched[i].revents & ~POLLIN ? -1 : child->watched[i].fd;
        if (child->watched[0].revents)
            return false;
    }
    bool has_ended = false;
    peek(child, &has_ended);
    return !has_ended;
}

void kn_resident_stop(kn_resident *child)
{
    shutdown(child->spawned.channel, SHUT_RDWR);
}

static const char *signal_name(int number)
{
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        if (signals[i].number == number)
            return signals[i].name;
    return NULL;
}

kn_child_end kn_resident_finish(kn_resident *child, int noted, char *text, size_t capacity)
{
    if (peek(child, &(bool){false}))
        kill(-child->spawned.id, SIGKILL);
    int status = 0;
    bool is_known = kn_spawned_reap(&child->spawned, &status);
    if (is_known && WIFEXITED(status)) {
        snprintf(text, capacity, "exited with status %d", WEXITSTATUS(status));
        return KN_CHILD_EXITED;
    }
    int number = is_known ? WTERMSIG(status) : noted;
    const char *name = signal_name(number);
    if (name)
        snprintf(text, capacity, "was ended by signal %d (%s)", number, name);
    else if (is_known)
        snprintf(text, capacity, "was ended by signal %d", number);
    else
        snprintf(text, capacity, "ended");
    return name || is_known ? kn_end_by_signal(number) : KN_CHILD_KILLED;
}

void kn_resident_destroy(kn_resident *child)
{
    kn_spawned_close(&child->spawned);
    free(child);
}

static atomic_int *noted_signal;

/* A driver's own handler may call this one, so the default action is set here and not by SA_RESETHAND. */
static void note_crash(int number, siginfo_t *info, void *context)
{
    (void)info;
    (void)context;
    *noted_signal = number;
    signal(number, SIG_DFL);
    raise(number);
}

void kn_resident_note_crashes(atomic_int *noted)
{
    noted_signal = noted;
    const struct sigaction action = {.sa_sigaction = note_crash, .sa_flags = SA_SIGINFO};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction current;
        if (signals[i].is_crash && sigaction(signals[i].number, NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            sigaction(signals[i].number, &action, NULL);
    }
}
