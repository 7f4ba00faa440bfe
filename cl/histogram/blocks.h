/* How the cpu family reads a walk: in blocks of words, whatever the type and the strides. */

#define BLOCK 2048 /* enough to pay for finding it, while its slots stay in the first-level cache */
#define BATCH 32   /* values that are estimated together, and redone together if any is in doubt */
#define FETCH_DISTANCE (BLOCK * KEY_BYTES)
#define load_vector(stored, pointer) loadv(pointer)

typedef struct block {
    const global uchar *start;
    uint count;    /* copies of the last word fill up its batch */
    uint channel;  /* of the first word */
    bool gathered; /* each word's channel is in the stage */
    bool in_place; /* the words need no stage */
} block;

typedef struct stage {
    word words[BLOCK];
    int channels[BLOCK];
} stage;

INLINE wordv words_at(block from, const stage *staged, bool in_place, size_t index)
{
    return in_place ? loadv((const global word *)from.start + index) : loadv(staged->words + index);
}

/* Takes elements one at a time, from as many runs as it needs. */
OUT_OF_LINE void gather_block(stage *staged, const global uchar *in, const kn_iterator *iterator, uint index,
                              uint count, uint channels, histogram_type type)
{
    int channel_step = iterator->stride[0].of[1];
    for (uint filled = 0; filled < count;) {
        location at = place_at(iterator, index + filled);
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
    location at = place_at(iterator, index);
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
