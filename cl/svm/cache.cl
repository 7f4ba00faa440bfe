/* Replacing rows in the kernel cache, for both families. Each slot records its row and the last round that needed
 * it. In one launch, only one work-group touches a block's slots. */
#pragma once

#include "svm/base.h"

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

/* A work-group owns a block, and its work-items share the points of the working sets and then the slots. It finds a
 * slot for each kernel row that the working sets need and the cache lacks, and lists those rows as requests. Slots are
 * reused in a ring, passing over those that this round needs. The host ensures that there are enough. */
GROUP_KERNEL void svm_claim_slots(global svm_block *blocks, global svm_request *requests, global uint *slot_of,
                                  global slot_state *slots, global svm_ring *rings, const global uint *block_problems,
                                  const global uint *working_points, const global uint *working_counts,
                                  uint working_set_size, uint row_count, uint most_slots, uint round)
{
    local uint wanted;
    local uint placed;
    const svm_block block = blocks[get_group_id(0)];
    requests += block.first_request;
    slot_of += get_group_id(0) * row_count;
    slots += get_group_id(0) * most_slots;
    uint slot_count = block.slot_count;
    uint cursor = rings[get_group_id(0)].cursor;
    if (get_local_id(0) == 0)
        wanted = placed = 0;

    /* The first pass marks the cached rows as needed, and the second claims the others. */
    for (int claiming = 0; claiming < 2; claiming++) {
        for (uint n = 0; n < block.problem_count; n++) {
            uint problem = block_problems[block.first_problem + n];
            for (uint i = get_local_id(0); i < working_counts[problem]; i += GROUP) {
                uint row = working_points[problem * working_set_size + i];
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
        rings[get_group_id(0)].cursor = cursor;
        rings[get_group_id(0)].placed += wanted;
        blocks[get_group_id(0)].request_count = wanted;
    }
}
