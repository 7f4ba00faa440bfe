/* Runs one work-group of an instrumented kernel. Each work-item has a stack of its own, and they take turns from one
 * barrier to the next. */
#undef _FORTIFY_SOURCE /* NOLINT(bugprone-reserved-identifier): it refuses a jump to another stack */
#define _GNU_SOURCE    /* NOLINT(bugprone-reserved-identifier): for _setjmp */
#include "internal.h"

#include "host/layout.h"

#include <setjmp.h>
#include <stdlib.h>
#include <ucontext.h>

enum {
    MOST_ITEMS = 1024,
    STACK_BYTES = (64 << 10) + 640, /* The excess keeps the stacks out of each other's sets in the cache. */
    WARP = 32,
    SECTOR_BITS = 36,
    RECENT_SECTORS = 1 << 14
};

typedef struct fibre {
    jmp_buf place;
    host_item item;
    bool is_made;
    bool has_ended;
} fibre;

typedef struct old_bytes {
    void *address;
    size_t count;
    unsigned char bytes[16];
} old_bytes;

static fibre fibres[MOST_ITEMS];
static fibre *running;
static jmp_buf scheduler;
static cl_kernel running_kernel;
static void *arguments[MOST_ARGUMENTS];

/* Each sector has one place in these, which holds its number and that of the last launch to touch it. */
static uint64_t launches;
static uint64_t recent_reads[RECENT_SECTORS];
static uint64_t recent_writes[RECENT_SECTORS];

static bool is_undoable;
static old_bytes *history;
static size_t history_count;
static size_t history_capacity;

/* The bytes that a launch touches */

static double new_bytes(uint64_t *recent, uint64_t place, uint64_t bytes)
{
    unsigned fresh = 0;
    for (uint64_t sector = place / SECTOR_BYTES; sector * SECTOR_BYTES < place + bytes; sector++) {
        uint64_t *own = &recent[(sector * UINT64_C(0x9e3779b97f4a7c15) >> 40) % RECENT_SECTORS];
        uint64_t mark = launches << SECTOR_BITS | sector;
        fresh += *own != mark;
        *own = mark;
    }
    return fresh * SECTOR_BYTES;
}

static void note_read(void *address, uint64_t bytes)
{
    uint64_t place = 0;
    cl_mem buffer = dry_buffer_at(address, &place);
    buffer->counted.read += new_bytes(recent_reads, place, bytes);
}

static void remember(unsigned char *address, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof history->bytes) {
        if (history_count == history_capacity) {
            history_capacity = 2 * history_capacity + 1024;
            old_bytes *larger = realloc(history, history_capacity * sizeof *history);
            if (!larger)
                dry_fail("there is no memory");
            history = larger;
        }
        old_bytes *old = &history[history_count++];
        old->address = address + at;
        old->count = bytes - at < sizeof old->bytes ? bytes - at : sizeof old->bytes;
        memcpy(old->bytes, old->address, old->count);
    }
}

static void note_write(void *address, uint64_t bytes)
{
    uint64_t place = 0;
    cl_mem buffer = dry_buffer_at(address, &place);
    buffer->counted.written += new_bytes(recent_writes, place, bytes);
    if (is_undoable)
        remember(address, bytes);
}

void dry_begin_undoable(void)
{
    is_undoable = true;
}

bool dry_has_changed_memory(void)
{
    for (size_t i = 0; i < history_count; i++)
        if (memcmp(history[i].address, history[i].bytes, history[i].count) != 0)
            return true;
    return false;
}

void dry_end_undoable(bool undoes)
{
    for (size_t i = history_count; undoes && i-- > 0;)
        memcpy(history[i].address, history[i].bytes, history[i].count);
    history_count = 0;
    is_undoable = false;
}

/* Taking turns */

/* NOLINTBEGIN(cert-err52-cpp): swapcontext would make a system call at each turn */
static void yield(void)
{
    if (!_setjmp(running->place))
        _longjmp(scheduler, 1);
}

static void serve(void)
{
    for (;;) {
        running_kernel->enter(arguments);
        running->has_ended = true;
        yield();
    }
}

static void start_fibre(void)
{
    static ucontext_t context;
    running->is_made = true;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = dry_allocate(STACK_BYTES), .ss_size = STACK_BYTES};
    makecontext(&context, serve, 0);
    setcontext(&context);
}

static void resume(fibre *own)
{
    running = own;
    if (_setjmp(scheduler))
        return;
    if (running->is_made)
        _longjmp(running->place, 1);
    start_fibre();
}
/* NOLINTEND(cert-err52-cpp) */

static uint64_t larger_of(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Runs some work-items up to their next barrier, and gives the steps of the busiest. */
static uint64_t run_warp(group_cost *cost, probes *own, fibre *items, size_t count)
{
    uint64_t operations = 0;
    uint64_t multiply_adds = 0;
    uint64_t steps = 0;
    for (fibre *each = items; each < items + count; each++) {
        own->operations = own->multiply_adds = own->steps = 0;
        own->item = &each->item;
        resume(each);
        if (each->has_ended != fibres[0].has_ended)
            dry_fail("only some work-items have reached a barrier");
        operations = larger_of(operations, own->operations);
        multiply_adds = larger_of(multiply_adds, own->multiply_adds);
        steps = larger_of(steps, own->steps);
    }
    cost->operations += (double)(WARP * operations);
    cost->multiply_adds += (double)(WARP * multiply_adds);
    return steps;
}

group_cost dry_run_group(cl_kernel kernel, size_t group, size_t groups, size_t group_size)
{
    static host_group range;
    range = (host_group){.group_id = {group},
                         .local_size = {group_size, 1, 1},
                         .global_size = {groups * group_size, 1, 1},
                         .group_count = {groups, 1, 1},
                         .axes = 1};
    for (size_t i = 0; i < group_size; i++) {
        fibres[i].item = (host_item){&range, {i}};
        fibres[i].has_ended = false;
    }
    for (size_t i = 0; i < MOST_ARGUMENTS; i++)
        arguments[i] = kernel->arguments[i].value;
    running_kernel = kernel;
    *kernel->probes = (probes){.barrier = yield, .read = note_read, .write = note_write};
    launches += group == 0;

    group_cost cost = {0};
    do {
        uint64_t longest = 0;
        for (size_t first = 0; first < group_size; first += WARP)
            longest = larger_of(longest, run_warp(&cost, kernel->probes, fibres + first,
                                                  group_size - first < WARP ? group_size - first : WARP));
        cost.chain += (double)longest;
    } while (!fibres[0].has_ended);
    return cost;
}
