/* The cache of lines, for both families. slot_of[block][row] says where a line is, and each slot knows its row and the
 * last round that needed it. Only one group ever touches a block's part of these in a launch. */

#define PENDING (SVM_NONE - 1)

typedef struct slot_state {
    uint row;
    uint round;
} slot_state;

#ifdef VEC
#define next_number(counter) ((*(counter))++)
#define claim(slot) (*(slot) == SVM_NONE && (*(slot) = PENDING))
#define mark_used(stamp, round) (*(stamp) = (round))
#else
#define mark_used(stamp, round) atomic_xchg(stamp, round)
#define next_number(counter) atomic_inc(counter)
#define claim(slot) (atomic_cmpxchg(slot, SVM_NONE, PENDING) == SVM_NONE)
#endif

/* A group owns a block. It finds a slot for each line of the working sets that is not cached, and lists those lines.
 * Slots are reused in a ring, passing over those that this round needs; the host sees to it that there are enough. */
GROUP_KERNEL void svm_claim_slots(global svm_block *blocks, global svm_request *requests, global uint *slot_of,
                                  global slot_state *slots, global uint *cursors, const global uint *users,
                                  const global uint *members, const global uint *member_counts, uint set_size,
                                  uint row_count, uint slot_count, uint round)
{
    local uint wanted;
    local uint placed;
    const svm_block block = blocks[get_group_id(0)];
    requests += block.first_request;
    slot_of += get_group_id(0) * row_count;
    slots += get_group_id(0) * slot_count;
    uint cursor = cursors[get_group_id(0)];
    if (get_local_id(0) == 0)
        wanted = placed = 0;

    /* First the lines that are there are marked as needed, and then the others are claimed. */
    for (int claiming = 0; claiming < 2; claiming++) {
        for (uint user = 0; user < block.user_count; user++) {
            uint problem = users[block.first_user + user];
            for (uint i = get_local_id(0); i < member_counts[problem]; i += GROUP) {
                uint row = members[problem * set_size + i];
                if (row == SVM_NONE)
                    continue;
                if (!claiming && slot_of[row] != SVM_NONE)
                    mark_used(&slots[slot_of[row]].round, round);
                if (claiming && claim(&slot_of[row]))
                    requests[next_number(&wanted)].row = row;
            }
        }
        group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }

    for (uint left = wanted; left > 0;) {
        uint step = min(left, (uint)GROUP);
        uint slot = cursor + get_local_id(0);
        slot -= slot >= slot_count ? slot_count : 0;
        if (get_local_id(0) < step && slots[slot].round != round) {
            global svm_request *request = &requests[next_number(&placed)];
            if (slots[slot].round != 0)
                slot_of[slots[slot].row] = SVM_NONE;
            slot_of[request->row] = request->slot = slot;
            slots[slot].row = request->row;
            slots[slot].round = round;
        }
        cursor += step;
        cursor -= cursor >= slot_count ? slot_count : 0;
        group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        left = wanted - placed;
        group_barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (get_local_id(0) == 0) {
        cursors[get_group_id(0)] = cursor;
        blocks[get_group_id(0)].request_count = wanted;
    }
}

/* Where a line starts in the pool. Without `slot_of`, it has the slot of its row's number. */
INLINE ulong line_start(svm_block block, uint block_number, uint row, const global uint *slot_of, uint row_count)
{
    return block.lines + (ulong)(slot_of ? slot_of[(size_t)block_number * row_count + row] : row) * block.pitch;
}

/* The blocks of a problem's two sides, which may be the same. */
typedef struct sides {
    svm_block blocks[2];
    const global uint *slot_of[2];
} sides;

INLINE sides sides_of(const svm_problem *problem, const global svm_block *blocks, const global uint *slot_of,
                      uint row_count)
{
    uint2 numbers = (uint2)(problem->sides[0].block, problem->sides[1].block);
    sides both = {{blocks[numbers.x], blocks[numbers.y]},
                  {slot_of + (size_t)numbers.x * row_count, slot_of + (size_t)numbers.y * row_count}};
    return both;
}

/* Where a cached line would start in the pool if its block began at point 0. */
INLINE long line_origin(const sides *both, uint side, uint row)
{
    return both->blocks[side].lines + (long)both->slot_of[side][row] * both->blocks[side].pitch -
           both->blocks[side].first;
}
