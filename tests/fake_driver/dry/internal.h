/* What the files of the dry device share. */
#ifndef KILN_FAKE_DRY_INTERNAL_H
#define KILN_FAKE_DRY_INTERNAL_H

#include "../imitation.h"
#include "dry.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    MOST_ARGUMENTS = 48,
    NAME_BYTES = 64,
    SECTOR_BYTES = 32
};

/* Every object starts with this. */
typedef struct object {
    const cl_icd_dispatch *table;
    atomic_int references;
} object;

/* These end the process if they fail. */
void *dry_allocate(size_t bytes);
void *dry_object(size_t bytes, cl_int *error);
_Noreturn void dry_fail(const char *reason);

/* The bytes that move between a buffer and the card's cores. */
typedef struct traffic {
    double read;
    double written;
} traffic;

struct _cl_mem { /* NOLINT(bugprone-reserved-identifier) */
    object head;
    cl_mem root; /* This is the buffer itself, unless it is a sub-buffer. */
    unsigned char *bytes;
    size_t size;
    cl_mem_flags flags;
    unsigned number;
    traffic counted;
};

/* Gives the buffer that holds the address, and the address's place among all buffers, which is the same in each run. */
cl_mem dry_buffer_at(const void *address, uint64_t *place);

typedef struct argument {
    cl_mem buffer;
    size_t size;
    _Alignas(128) unsigned char value[1024]; /* For a buffer or for local memory, this holds a pointer. */
} argument;

/* What instrumented code and the dry device know of each other. instrument.py has the same struct. */
typedef struct probes {
    uint64_t operations;
    uint64_t multiply_adds;
    uint64_t steps; /* These are the operations, with those on a quad counted once. */
    uint64_t unused;
    const void *item;
    void (*barrier)(void);
    void (*read)(void *address, uint64_t bytes);
    void (*write)(void *address, uint64_t bytes);
} probes;

struct _cl_kernel { /* NOLINT(bugprone-reserved-identifier) */
    object head;
    char name[NAME_BYTES];
    char kinds[MOST_ARGUMENTS + 1]; /* Each argument is a buffer (b), local memory (l) or a value (v). */
    bool writes_integers;
    void (*enter)(void *const *arguments);
    probes *probes;
    argument arguments[MOST_ARGUMENTS];
};

/* A warp of 32 work-items issues what its busiest item needs, from one barrier to the next. */
typedef struct group_cost {
    double operations;
    double multiply_adds;
    double chain; /* The steps of the group's busiest item, likewise. */
} group_cost;

/* Runs one work-group, and adds to each buffer's `counted` the sectors that the launch has not touched lately. A launch
 * starts with group 0. */
group_cost dry_run_group(cl_kernel kernel, size_t group, size_t groups, size_t group_size);

/* After the first call, the last either undoes what the groups have written or keeps it. */
void dry_begin_undoable(void);
bool dry_has_changed_memory(void);
void dry_end_undoable(bool undoes);

/* Puts a command that has been carried out on the queue's clock, and waits for it if it blocks. */
cl_int dry_command(cl_command_queue queue, double seconds, bool is_launch, bool blocks, cl_event *event);

/* Each puts its file's functions into the table. */
void dry_add_memory(cl_icd_dispatch *table);
void dry_add_programs(cl_icd_dispatch *table);
void dry_add_launches(cl_icd_dispatch *table);

#endif
