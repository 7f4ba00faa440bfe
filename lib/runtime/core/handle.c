/* A handle's low bits are the index of its slot, and its high bits count the uses of that slot, from 1. */
#include "runtime/core/handle.h"

#include "base/memory.h"
#include "os/os.h"

#include <stdatomic.h>

enum {
    INDEX_BITS = sizeof(uintptr_t) == 4 ? 22 : 30,
    FIRST_BLOCK_BITS = 10,
    FIRST_BLOCK_SLOTS = 1 << FIRST_BLOCK_BITS,
    BLOCK_COUNT = INDEX_BITS - FIRST_BLOCK_BITS + 1
};

#define INDEX_END ((uintptr_t)1 << INDEX_BITS)

typedef struct slot {
    atomic_uintptr_t handle; /* This is 0 while the slot is free. */
    union {
        void *object;
        uintptr_t next_free; /* The handle that the next free slot will get, or 0. */
    };
    unsigned generation; /* That of the process that made the handle. */
} slot;

/* Each further block doubles the table. Blocks never move and last as long as the process, so readers need no lock. */
static slot first_block[FIRST_BLOCK_SLOTS];
static slot *_Atomic blocks[BLOCK_COUNT] = {first_block};

/* kn_process_lock guards these. They are atomic to keep the stores in order, so that a fork at any moment costs the
 * child one slot at most. */
static atomic_uintptr_t slots_used;
static atomic_uintptr_t first_free;

static unsigned block_of(uintptr_t index)
{
    unsigned block = 0;
    while (index >> (FIRST_BLOCK_BITS + block))
        block++;
    return block;
}

static slot *slot_of(uintptr_t handle)
{
    uintptr_t index = handle % INDEX_END;
    unsigned block = block_of(index);
    slot *slots = blocks[block];
    return slots ? &slots[block ? index - ((uintptr_t)FIRST_BLOCK_SLOTS << (block - 1)) : index] : NULL;
}

/* Returns the handle for a free slot, or 0 if there is none. */
static uintptr_t take_slot(void)
{
    uintptr_t handle = first_free;
    if (handle) {
        first_free = slot_of(handle)->next_free;
        return handle;
    }
    if (slots_used == INDEX_END) {
        kn_set_error("out of host memory: there are too many handles");
        return 0;
    }
    if (!slot_of(slots_used))
        blocks[block_of(slots_used)] = kn_allocate(slots_used, sizeof(slot));
    return slot_of(slots_used) ? INDEX_END + slots_used++ : 0;
}

void *kn_handle_create(size_t size)
{
    void *object = kn_allocate(1, size);
    if (!object)
        return NULL;
    kn_lock(&kn_process_lock);
    uintptr_t handle = take_slot();
    if (handle) {
        slot_of(handle)->object = object;
        slot_of(handle)->generation = kn_fork_generation();
        slot_of(handle)->handle = handle;
    }
    kn_unlock(&kn_process_lock);
    if (!handle)
        free(object);
    return (void *)handle; /* NOLINT(performance-no-int-to-ptr): it is never dereferenced */
}

static const slot *live_slot(const void *handle)
{
    const slot *found = handle ? slot_of((uintptr_t)handle) : NULL;
    return found && found->handle == (uintptr_t)handle ? found : NULL;
}

void *kn_handle_object(const void *handle)
{
    const slot *found = live_slot(handle);
    return found ? found->object : NULL;
}

void *kn_handle_own_object(const void *handle)
{
    const slot *found = live_slot(handle);
    return found && found->generation == kn_fork_generation() ? found->object : NULL;
}

void *kn_handle_end(const void *handle)
{
    if (!handle)
        return NULL;
    kn_lock(&kn_process_lock);
    void *object = kn_handle_own_object(handle);
    if (object) {
        slot *ended = slot_of((uintptr_t)handle);
        uintptr_t next_use = (uintptr_t)handle + INDEX_END;
        ended->handle = 0;
        /* A slot whose count would wrap round is never used again. */
        if (next_use >= INDEX_END) {
            ended->next_free = first_free;
            first_free = next_use;
        }
    }
    kn_unlock(&kn_process_lock);
    return object;
}
