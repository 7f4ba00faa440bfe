/* The application's end of the channel to a driver's process: starting that, sending it requests, and learning of its
 * end. Any thread may use a channel. */
#ifndef KN_RUNTIME_ISOLATION_CHANNEL_H
#define KN_RUNTIME_ISOLATION_CHANNEL_H

#include "os/process/resident.h"
#include "runtime/isolation/protocol.h"
#include "runtime/isolation/spin.h"

typedef enum kn_end_cause {
    KN_END_ASKED,       /* The context was closed or abandoned, or its opening was cancelled. */
    KN_END_NO_GREETING, /* The program is not this version's helper, or could not reach the shared memory. */
    KN_END_OUTSIDE,     /* It was killed, ran short of something, or passed a limit that the application had lowered. */
    KN_END_FAULT        /* It crashed, exited, hung, or damaged the shared memory. */
} kn_end_cause;

typedef struct kn_channel_end {
    kn_end_cause cause;
    char clause[96];      /* It follows "the driver's process". */
    char last_words[400]; /* What it last wrote to its standard error, and any shortage, ready to be appended. */
} kn_channel_end;

/* How long the child may go without a sign of progress. */
typedef struct kn_patience {
    double seconds;
    bool spares_work;  /* The time does not run while the child computes. */
    bool is_impatient; /* The limit is too short to say anything about the driver. */
    bool (*proceed)(
        void *user); /* Unless this is NULL, a waiting caller asks it now and then, and false ends the child. */
    void *user;
} kn_patience;

typedef struct kn_channel_plan {
    const char *helper;
    kn_patience patience;
    double build_seconds;
    /* The monitor calls this a few times a second, and it must not wait for the child. It returns whether any command
     * is unfinished. */
    bool (*tick)(void *user);
    void *user;
} kn_channel_plan;

/* One thread's place at a seat, from kn_channel_sit to kn_channel_await. */
typedef struct kn_sitting {
    unsigned seat;
    uint32_t ticket;
    bool may_compile;
} kn_sitting;

typedef struct kn_answer {
    int32_t error;
    uint64_t value;
} kn_answer;

typedef struct kn_channel {
    /* These fields do not change once the channel has started. */
    kn_channel_plan plan;
    kn_resident *child;
    kn_control *control;
    kn_bell bell;
    kn_thread monitor;
    bool has_monitor;

    kn_spinner spinner;
    atomic_bool has_ended; /* Once this is set, `end` never changes. */
    kn_channel_end end;
    _Atomic uint64_t progress; /* The owner adds one for each command that has ended. */

    kn_mutex ring_lock; /* Guards these two, which are this process's own idea of the ring. */
    uint32_t written;
    uint32_t consumed;

    kn_mutex output_lock; /* Keeps the child's output in order, and guards the report. */
    kn_child_report report;
    atomic_bool is_relaying;

    kn_mutex lock; /* Guards the fields below. It is never held during a wait. */
    kn_condition seat_freed;
    kn_patience patience;
    bool has_answered;
    uint32_t tickets;
    struct {
        bool is_taken;
        bool has_bell;
        intptr_t own_bell;
        intptr_t childs_bell;
    } seats[KN_SEATS];
} kn_channel;

/* channel.c */

/* Returns 0 or an errno value. Release the channel in either case. */
int kn_channel_start(kn_channel *channel, const kn_channel_plan *plan);
void kn_channel_release(kn_channel *channel);

void kn_channel_set_patience(kn_channel *channel, const kn_patience *patience);

/* Ends the child and wakes every caller, without waiting. Only the first cause is kept. */
void kn_channel_stop(kn_channel *channel, kn_end_cause cause, const char *clause);

/* Ends the child because what it has left in the shared memory makes no sense. */
void kn_channel_distrust(kn_channel *channel);

/* Passes on all that the child has printed so far. */
void kn_channel_relay_output(kn_channel *channel);

/* The clock of one wait. Start from {0}. */
typedef struct kn_deadline {
    bool may_compile;
    bool is_running;
    bool is_watching;
    uint64_t progress;
    double since;
    kn_patience patience;
    kn_watch watch;
} kn_deadline;

/* Call this several times a second. It ends the child once the time is up. */
void kn_deadline_check(kn_deadline *deadline, kn_channel *channel);

/* requests.c */

/* Returns false if the system has no bell to spare. */
bool kn_channel_sit(kn_channel *channel, kn_sitting *sitting);

/* Fills in the request's position, size and seat, and sends it with a body in two parts. `sitting` is NULL if no answer
 * is wanted. It waits only if the ring is full, and does nothing once the child has ended. */
void kn_channel_send(kn_channel *channel, const kn_sitting *sitting, kn_request request, kn_span body, kn_span rest);

/* Waits for the answer, and gives up the seat. It returns false if the child has ended instead. */
bool kn_channel_await(kn_channel *channel, const kn_sitting *sitting, kn_answer *answer);

#endif
