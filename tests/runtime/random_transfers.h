/* Random ranges, boxes and regions for large_transfers_test.c, and moving their bytes with Kiln or plainly. */
#ifndef KILN_TEST_RANDOM_TRANSFERS_H
#define KILN_TEST_RANDOM_TRANSFERS_H

#include "support/check.h"

#include "runtime/proxy/objects.h"

enum {
    MOST_BYTES = 5 * KN_PIECE_BYTES + 77777 /* This is more pieces than are under way at once. */
};

/* A buffer, a view or an image, with the bytes that it must hold once all queued work is done. */
typedef struct memory {
    kiln_buffer *buffer;
    kiln_image *image;
    unsigned char *expected;
    size_t bytes;
} memory;

/* The box goes `from` the device's side `to` the host's, whichever way the bytes do. */
typedef struct transfer {
    const memory *on;
    kiln_box box;
    bool is_range;
    kiln_region region;
} transfer;

extern rng dice;
size_t up_to(size_t most);

/* Returns a size next to or near one at which the proxy changes its path. Boxes and regions get such sizes too. */
size_t pick_size(size_t most);
transfer range_of(const memory *on, size_t bytes);
transfer box_of(const memory *on);
transfer region_of(const memory *on);

size_t row_at(kiln_box_layout layout, uint64_t row, uint64_t slice);
size_t end_of(const kiln_box *box, kiln_box_layout layout);
kiln_box reversed(kiln_box box);
void copy_plainly(unsigned char *to, const unsigned char *from, kiln_box box);

/* These use the test's queue. */
kiln_status read_into(unsigned char *host, const transfer *asked, bool blocks);
kiln_status write_from(const unsigned char *host, const transfer *asked, bool blocks);

#endif
