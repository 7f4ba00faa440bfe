/* Within lib/os: timing a child, and keeping its messages. */
#ifndef KN_OS_CHILD_WATCH_H
#define KN_OS_CHILD_WATCH_H

#include "os/child.h"

/* What a process is doing, with the programs that it has started. */
typedef struct kn_activity {
    double cpu_seconds; /* so far */
    bool is_runnable;   /* some thread runs, or waits for a processor */
    double last_ran;    /* for a system that has to infer is_runnable from earlier samples */
} kn_activity;

/* Each system updates the last sample in its own way. `process` is an id, or on Windows a handle. A process that cannot
 * be examined is not runnable. */
void kn_activity_sample(kn_activity *activity, intptr_t process);

/* A child is charged for the time that it sleeps and the time that it computes, but not for the time that it waits for
 * a processor, nor for the time in which this process does not run. */
typedef struct kn_watch {
    intptr_t process;
    double limit;
    double sampled_at;
    double asleep;
    double runnable;
    kn_activity activity;
    kn_child_end end; /* why the child has to be stopped */
} kn_watch;

kn_watch kn_watch_start(intptr_t process, double seconds);

/* False once the child is hung or starved, or `io` cancels it. Call it many times a second. */
bool kn_watch_proceeds(kn_watch *watch, const kn_child_io *io);

/* Appends to the report's messages, and drops the oldest to make room. */
void kn_report_add_messages(kn_child_report *report, const char *bytes, size_t size);

#endif
