/* Choosing working sets. A set keeps the variables that are still of use, and takes in the worst violators: about as
 * many as moved in the last round. So it is large while much changes, and small when only a few are left to settle. */

/* The `size` greatest scores so far, with the least of them on top. */
typedef struct heap {
    float scores[MAX_SET / 4];
    uint variables[MAX_SET / 4];
    uint size;
    float highest; /* of all, members included */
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
    if (flags & SVM_IN_SET)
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
OUT_OF_LINE void scan_side(heap *rising, heap *falling, svm_side side, uint first, const global uchar *flags,
                           const global wide *sums)
{
    SHORT_LOOP
    for (uint at = 0; at < side.count; at += VEC) {
        floatv slopes = widev_float_difference(side.level, widev_load(sums + side.first_sum + at));
        intv states = to_intv(unaligned(const global, PASTE(uchar, VEC), flags + first + at));
        intv wanted = ((states & SVM_CAN_RISE) != 0 & slopes > rising->scores[0]) |
                      ((states & SVM_CAN_FALL) != 0 & -slopes > falling->scores[0]);
        if (fold(either, wanted) == 0)
            continue;
        float lanes[VEC];
        storev(slopes, lanes);
        SHORT_LOOP
        for (uint i = 0; i < min(side.count - at, (uint)VEC); i++) {
            uint variable = first + at + i;
            if ((flags[variable] & SVM_CAN_RISE) != 0 & lanes[i] > rising->scores[0])
                heap_offer(rising, lanes[i], variable, flags[variable]);
            if ((flags[variable] & SVM_CAN_FALL) != 0 & -lanes[i] > falling->scores[0])
                heap_offer(falling, -lanes[i], variable, flags[variable]);
        }
    }
}

INLINE uint worth_of(uint flags)
{
    return (flags & SVM_FREE) == SVM_FREE ? 2 : (flags & SVM_MOVED) != 0;
}

/* Keeps up to `most` of the set: the free ones, then those that moved, and among equals the newer. Gives how many. */
OUT_OF_LINE uint keep_useful(global uint *set, uint size, uint most, global uchar *flags)
{
    uint counts[3] = {0, 0, 0};
    SHORT_LOOP
    for (uint i = 0; i < size; i++)
        counts[worth_of(flags[set[i]])]++;
    uint drops[] = {counts[0], min(counts[1], sub_sat(counts[1] + counts[2], most)), sub_sat(counts[2], most)};
    uint kept = 0;
    SHORT_LOOP
    for (uint i = 0; i < size; i++) {
        uint variable = set[i];
        uint worth = worth_of(flags[variable]);
        bool keep = drops[worth] == 0;
        drops[worth] -= !keep;
        flags[variable] &= keep ? ~SVM_MOVED : SVM_FREE;
        set[kept] = variable;
        kept += keep;
    }
    return kept;
}

OUT_OF_LINE uint admit(global uint *set, uint size, global uchar *flags, const heap *best, float threshold)
{
    SHORT_LOOP
    for (uint i = 0; i < best->size; i++) {
        if (best->scores[i] > threshold && !(flags[best->variables[i]] & SVM_IN_SET)) {
            flags[best->variables[i]] |= SVM_IN_SET;
            set[size++] = best->variables[i];
        }
    }
    return size;
}

/* A variable with a bound of zero never takes part. */
INLINE uint admit_all(global uint *set, uint count, global uchar *flags)
{
    uint size = 0;
    SHORT_LOOP
    for (uint variable = 0; variable < count; variable++) {
        if (flags[variable] & SVM_FREE) {
            flags[variable] |= SVM_IN_SET;
            set[size++] = variable;
        }
    }
    return size;
}

INLINE void select_set(svm_problem *problem, global uint *set, global uchar *flags, const global wide *sums,
                       svm_rules rules)
{
    bool whole = is_whole(problem, rules);
    uint fresh = whole ? 4 : clamp(problem->moved, rules.least_fresh, rules.most_fresh);
    uint size = keep_useful(set, problem->size, whole ? 0 : rules.set_size - fresh, flags);
    uint parts = rules.separate ? 2 : 1;
    heap rising[2];
    heap falling[2];
    for (uint part = 0; part < parts; part++) {
        heap_init(&rising[part], fresh / parts / 2);
        heap_init(&falling[part], fresh / parts / 2);
    }
    uint last = parts - 1;
    scan_side(&rising[0], &falling[0], problem->sides[0], 0, flags, sums);
    scan_side(&rising[last], &falling[last], problem->sides[1], problem->sides[0].count, flags, sums);
    judge(problem, (float2)(rising[0].highest, falling[0].highest),
          (float2)(rising[last].highest, falling[last].highest), rules.eps);
    for (uint part = 0; !whole && part < parts; part++) {
        size = admit(set, size, flags, &rising[part], rules.only_violators ? -falling[part].highest : -INFINITY);
        size = admit(set, size, flags, &falling[part], rules.only_violators ? -rising[part].highest : -INFINITY);
    }
    problem->size = whole ? admit_all(set, variable_count(problem), flags) : size;
}

/* A task is a problem. `members`, which may be null, gets the points of its set, and `member_counts` their number. */
GROUP_KERNEL void svm_select(global uint *members, global uint *member_counts, SOLVER_PARAMETERS, uint task_count,
                             volatile global uint *tickets)
{
    for (uint task; claim_task(&task, tickets, task_count);) {
        svm_problem problem = problems[task];
        global uint *set = sets + task * rules.set_size;
        if (problem.status == SVM_RUNNING) {
            select_set(&problem, set, flags + problem.first, sums, rules);
            problems[task] = problem;
        }
        member_counts[task] = problem.status == SVM_RUNNING ? problem.size : 0;
        SHORT_LOOP
        for (uint i = 0; members && i < member_counts[task]; i++)
            members[task * rules.set_size + i] = point_of(&problem, set[i]);
    }
}
