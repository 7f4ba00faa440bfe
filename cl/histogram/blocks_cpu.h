/* The cpu family reads an iterator's elements in blocks of words, whatever their type and their strides. */
#pragma once

#include "histogram/keys.h"

#define BLOCK 2048 /* A block is long enough to pay for locating it, while its slots stay in the first-level cache. */
#define BATCH 32   /* These values are estimated together, and searched for together if any is uncertain. */
#define PREFETCH_DISTANCE (BLOCK * KEY_BYTES)
#define load_vector(stored, pointer) loadv(pointer)

typedef struct block {
    const global uchar *start;
    uint count;    /* Copies of the last word fill up its batch. */
    uint channel;  /* the channel of the first word */
    bool gathered; /* whether each word's channel is in the staging buffer */
    bool in_place; /* whether the words are read from the input itself */
} block;

/* The staging buffer, for a block that cannot be read in place. */
typedef struct stage {
    word words[BLOCK];
    int channels[BLOCK];
} stage;

INLINE wordv words_at(block from, const stage *staged, bool in_place, size_t index)
{
    return in_place ? loadv((const global word *)from.start + index) : loadv(staged->words + index);
}

/* Gathers a block one element at a time, from as many runs as it needs. */
OUT_OF_LINE void gather_block(stage *staged, const global uchar *in, const kn_iterator *iterator, uint index,
                              uint count, uint channels, histogram_type type)
{
    int channel_step = iterator->stride[0].of[1];
    for (uint filled = 0; filled < count;) {
        location at = locate_out_of_line(iterator, index + filled);
        int channel = channels > 1 ? (uint)at.offset[1] % channels : 0;
        PLAIN_LOOP
        for (uint end = min(filled + at.run, count); filled < end; filled++) {
            staged->words[filled] = load_word(in, at.offset[0], type);
            staged->channels[filled] = channel;
            at.offset[0] += iterator->stride[0].of[0];
            channel = channel + channel_step == channels ? 0 : channel + channel_step;
        }
    }
    PLAIN_LOOP
    for (uint i = count; i % BATCH; i++) {
        staged->words[i] = staged->words[count - 1];
        staged->channels[i] = 0;
    }
}

INLINE block read_block(stage *staged, const global uchar *in, const kn_iterator *iterator, uint index, uint end,
                        uint channels, histogram_type type)
{
    location at = locate_out_of_line(iterator, index);
    bool dense = iterator->stride[0].of[0] == 1 && iterator->stride[0].of[1] >= 0 && iterator->size[0] >= BATCH;
    uint run = min(min(at.run, end - index), (uint)BLOCK);
    block next = {in + at.offset[0] * type.bytes, run - run % BATCH, channels > 1 ? (uint)at.offset[1] % channels : 0,
                  !dense || run < BATCH};
    if (next.gathered) {
        next.count = min(end - index, dense ? (uint)BATCH : (uint)BLOCK);
        gather_block(staged, in, iterator, index, next.count, channels, type);
    } else if (type.bytes == KEY_BYTES) {
        next.in_place = true;
    } else {
        PLAIN_LOOP
        for (size_t i = 0; i < next.count; i += BATCH) {
#pragma unroll
            for (size_t j = 0; j < BATCH; j += VEC)
                storev(LOAD_WORDS(VEC, load_vector, in, at.offset[0] + i + j, type), staged->words + i + j);
        }
    }
    return next;
}
