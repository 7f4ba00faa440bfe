/* A number for each of some objects, and 0 for all others. Any thread may use it. */
#ifndef KILN_FAKE_NOTES_H
#define KILN_FAKE_NOTES_H

#include <stddef.h>
#include <stdint.h>

enum {
    MOST_NOTES = 4096
};

/* When it is full, the notes of long-freed objects make way. */
typedef struct notes {
    const void *objects[MOST_NOTES];
    int64_t values[MOST_NOTES];
    size_t count;
} notes;

void set_note(notes *all, const void *object, int64_t value);
int64_t get_note(const notes *all, const void *object);

#endif
