/* Tasks of uneven size, handed to the work-items of a cpu-family launch one at a time. CPU drivers deal out groups in
 * long runs, which leaves cores idle. */

/* Gives the next task, or false when none is left. Every item must call until then; the last one to do so puts the
 * counter back to zero for the next launch. */
INLINE bool take_ticket(uint *task, volatile global uint *counter, uint task_count)
{
    *task = atomic_inc(counter);
    if (*task == task_count + (uint)get_global_size(0) - 1)
        atomic_xchg(counter, 0);
    return *task < task_count;
}
