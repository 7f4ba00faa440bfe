#include "notes.h"

#include <stdatomic.h>

static atomic_flag notes_lock = ATOMIC_FLAG_INIT;

static size_t lock_and_find(const notes *all, const void *object)
{
    while (atomic_flag_test_and_set(&notes_lock))
        continue;
    size_t at = 0;
    while (at < all->count && all->objects[at] != object)
        at++;
    return at;
}

void set_note(notes *all, const void *object, int64_t value)
{
    size_t at = lock_and_find(all, object);
    if (value) {
        at %= MOST_NOTES;
        all->count += at == all->count;
        all->objects[at] = object;
        all->values[at] = value;
    } else if (at < all->count) {
        all->objects[at] = all->objects[--all->count];
        all->values[at] = all->values[all->count];
    }
    atomic_flag_clear(&notes_lock);
}

int64_t get_note(const notes *all, const void *object)
{
    size_t at = lock_and_find(all, object);
    int64_t value = at < all->count ? all->values[at] : 0;
    atomic_flag_clear(&notes_lock);
    return value;
}
