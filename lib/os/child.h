/* A child process that gets one request and gives one reply. The parent's standard streams are not involved. */
#ifndef KN_OS_CHILD_H
#define KN_OS_CHILD_H

#include "os/os.h"

typedef enum kn_child_end {
    KN_CHILD_EXITED,
    KN_CHILD_CRASHED,
    KN_CHILD_KILLED,  /* A signal from outside or a limit ended it, which says nothing about the child. */
    KN_CHILD_STOPPED, /* The parent stopped it because `proceed` returned false. */
    KN_CHILD_HUNG,    /* It slept or computed for all of its time. */
    KN_CHILD_STARVED  /* It waited for a processor for many times its time limit. */
} kn_child_end;

typedef struct kn_child_io {
    kn_span request;
    void (*receive)(void *user, const void *bytes, size_t size);
    bool (*proceed)(void *user); /* Called many times a second. Returning false stops the child. */
    void *user;
} kn_child_io;

typedef struct kn_child_report {
    kn_child_end end;
    char messages[8192]; /* The end of what the child wrote to its standard error. */
} kn_child_report;

/* Runs the program with one argument, until it ends, is stopped or has used up its seconds. Time in which it waits for
 * a processor does not count. */
int kn_child_run(const char *path, const char *argument, const kn_child_io *io, double seconds,
                 kn_child_report *report);

/* A sample of what a process is doing, together with the programs that it has started. */
typedef struct kn_process_activity {
    double cpu_seconds;
    bool is_runnable; /* Some thread is running, or waits for a processor. */
    /* Only a system that has to infer is_runnable from earlier samples uses these two. */
    double last_ran;
    double idle_seconds; /* Summed over the machine's processors. */
} kn_process_activity;

/* A child is charged for the time that it sleeps and the time that it computes, but not for the time that it waits for
 * a processor, nor for the time in which this process does not run. */
typedef struct kn_watch {
    intptr_t process;
    double limit;
    bool spares_work; /* If the caller sets this, only unbroken sleep is charged. */
    double sampled_at;
    double asleep;
    double runnable;
    double cpu_seconds_before;
    kn_process_activity activity;
    kn_child_end end; /* The reason why the child has to be stopped. */
} kn_watch;

/* `process` is an id, or on Windows a handle. */
kn_watch kn_watch_start(intptr_t process, double seconds);

/* Returns false once the child is hung or starved. Call it several times a second. */
bool kn_watch_allows(kn_watch *watch);

/* Appends to the report's messages, and drops the oldest to make room. */
void kn_child_add_messages(kn_child_report *report, const char *bytes, size_t size);

/* Looks for a program of Kiln's, relative to the library or program that this code is in. */
bool kn_child_find(char *path, size_t capacity, const char *name);

/* The child calls these functions, starting with kn_child_begin, which closes whatever else it has inherited. */
void kn_child_begin(void);
bool kn_child_read(void *bytes, size_t size);
bool kn_child_write(const void *bytes, size_t size);

/* Makes this process end when its parent does, even if a driver hangs. Call it after reading the request. */
void kn_child_follow_parent(void);

/* Continues in a copy of this process, which runs at the lowest priority, has none of its descriptors, and may outlive
 * the parent. Both return, and `is_copy` tells which is which. Call it before any thread starts. */
extern const bool kn_child_can_detach;
int kn_child_detach(bool *is_copy);

/* Ends this process after this time, on a system where it may have no parent to do that. */
void kn_child_end_after(unsigned seconds);

#endif
