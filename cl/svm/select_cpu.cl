/* Selecting working sets in the cpu family. A working set keeps the variables that are still of use, and takes in
 * the worst violators: about as many as moved in the last round. So it is large while much changes, and small when
 * only a few variables are left to settle. */
#pragma once

#include "common/task_queue.h"
#include "svm/smo.h"

/* A min-heap of the `size` greatest scores so far. */
typedef struct heap {
    float scores[MAX_WORKING_SET / 4];
    uint variables[MAX_WORKING_SET / 4];
    uint size;
    float highest; /* The greatest score of all, those of the working set included. */
} heap;

OUT_OF_LINE void heap_init(heap *best, uint size)
{
    best->size = size;
    best->highest = -INFINITY;
    SHORT_LOOP
    for (uint i = 0; i < size; i++)
        best->scores[i] = -INFINITY;
}

OUT_OF_LINE void heap_offer(heap *best, float score, uint variable, uint flags)
{
    best->highest = larger(score, best->highest);
    if (flags & SVM_IN_WORKING_SET)
        return;
    uint at = 0;
    for (uint child = 1; child < best->size; child = 2 * at + 1) {
        child += child + 1 < best->size && best->scores[child + 1] < best->scores[child];
        if (best->scores[child] >= score)
            break;
        best->scores[at] = best->scores[child];
        best->variables[at] = best->variables[child];
        at = child;
    }
    best->scores[at] = score;
    best->variables[at] = variable;
}

/* The highest score is never below the top of its heap, so most variables cost just two tests, made on a vector. Sums
 * and flags are padded for that. */
OUT_OF_LINE void scan_side(heap *up, heap *low, svm_side side, uint first, const global uchar *flags,
                           const global wide *sums)
{
    SHORT_LOOP
    for (uint at = 0; at < side.count; at += VEC) {
        floatv gradients = widev_float_difference(side.linear_term, widev_load(sums + side.first_sum + at));
        intv states = to_intv(unaligned(const global, PASTE(uchar, VEC), flags + first + at));
        intv wanted = ((states & SVM_I_UP) != 0 & gradients > up->scores[0]) |
                      ((states & SVM_I_LOW) != 0 & -gradients > low->scores[0]);
        if (fold(either, wanted) == 0)
            continue;
        float lanes[VEC];
        storev(gradients, lanes);
        SHORT_LOOP
        for (uint i = 0; i < min(side.count - at, (uint)VEC); i++) {
            uint variable = first + at + i;
            if ((flags[variable] & SVM_I_UP) != 0 & lanes[i] > up->scores[0])
                heap_offer(up, lanes[i], variable, flags[variable]);
            if ((flags[variable] & SVM_I_LOW) != 0 & -lanes[i] > low->scores[0])
                heap_offer(low, -lanes[i], variable, flags[variable]);
        }
    }
}

INLINE uint worth_of(uint flags)
{
    return (flags & SVM_FREE) == SVM_FREE ? 2 : (flags & SVM_MOVED) != 0;
}

/* Keeps up to `most` variables of the working set: the free ones, then those that moved, and among equals the newer.
 * Gives how many it kept. */
OUT_OF_LINE uint keep_useful(global uint *working_set, uint size, uint most, global uchar *flags)
{
    uint counts[3] = {0, 0, 0};
    SHORT_LOOP
    for (uint i = 0; i < size; i++)
        counts[worth_of(flags[working_set[i]])]++;
    uint drops[] = {counts[0], min(counts[1], sub_sat(counts[1] + counts[2], most)), sub_sat(counts[2], most)};
    uint kept = 0;
    SHORT_LOOP
    for (uint i = 0; i < size; i++) {
        uint variable = working_set[i];
        uint worth = worth_of(flags[variable]);
        bool keep = drops[worth] == 0;
        drops[worth] -= !keep;
        flags[variable] &= keep ? ~SVM_MOVED : SVM_FREE;
        working_set[kept] = variable;
        kept += keep;
    }
    return kept;
}

OUT_OF_LINE uint admit(global uint *working_set, uint size, global uchar *flags, const heap *best, float threshold)
{
    SHORT_LOOP
    for (uint i = 0; i < best->size; i++) {
        if (best->scores[i] > threshold && !(flags[best->variables[i]] & SVM_IN_WORKING_SET)) {
            flags[best->variables[i]] |= SVM_IN_WORKING_SET;
            working_set[size++] = best->variables[i];
        }
    }
    return size;
}

/* A variable with a bound of zero never takes part. */
INLINE uint admit_all(global uint *working_set, uint count, global uchar *flags)
{
    uint size = 0;
    SHORT_LOOP
    for (uint variable = 0; variable < count; variable++) {
        if (flags[variable] & SVM_FREE) {
            flags[variable] |= SVM_IN_WORKING_SET;
            working_set[size++] = variable;
        }
    }
    return size;
}

INLINE void select_working_set(svm_problem *problem, global uint *working_set, global uchar *flags,
                               const global wide *sums, svm_solver_config config)
{
    bool whole = is_whole(problem, config);
    uint new_count = whole ? 4 : clamp(problem->moved, config.min_new, config.max_new);
    uint size = keep_useful(working_set, problem->size, whole ? 0 : config.working_set_size - new_count, flags);
    uint constraints = config.separate_sides ? 2 : 1;
    heap up[2];
    heap low[2];
    for (uint constraint = 0; constraint < constraints; constraint++) {
        heap_init(&up[constraint], new_count / constraints / 2);
        heap_init(&low[constraint], new_count / constraints / 2);
    }
    uint last = constraints - 1;
    scan_side(&up[0], &low[0], problem->sides[0], 0, flags, sums);
    scan_side(&up[last], &low[last], problem->sides[1], problem->sides[0].count, flags, sums);
    check_convergence(problem, (float2)(up[0].highest, low[0].highest), (float2)(up[last].highest, low[last].highest),
                      config.eps);
    for (uint constraint = 0; !whole && constraint < constraints; constraint++) {
        size = admit(working_set, size, flags, &up[constraint],
                     config.only_violators ? -low[constraint].highest : -INFINITY);
        size = admit(working_set, size, flags, &low[constraint],
                     config.only_violators ? -up[constraint].highest : -INFINITY);
    }
    problem->size = whole ? admit_all(working_set, variable_count(problem), flags) : size;
}

/* A work-item, which is also a work-group, owns one problem at a time. `working_points`, which may be null, gets the
 * points of the problem's working set, and `working_counts` their number. */
GROUP_KERNEL void svm_select(global uint *working_points, global uint *working_counts, SOLVER_PARAMETERS,
                             uint task_count, volatile global uint *task_counter)
{
    for (uint task; claim_task(&task, task_counter, task_count);) {
        svm_problem problem = problems[task];
        global uint *working_set = working_sets + task * config.working_set_size;
        if (problem.status == SVM_RUNNING) {
            select_working_set(&problem, working_set, flags + problem.first, sums, config);
            problems[task] = problem;
        }
        working_counts[task] = problem.status == SVM_RUNNING ? problem.size : 0;
        SHORT_LOOP
        for (uint i = 0; working_points && i < working_counts[task]; i++)
            working_points[task * config.working_set_size + i] = point_of(&problem, working_set[i]);
    }
}
