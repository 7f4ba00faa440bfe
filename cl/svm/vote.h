/* From the sums of each pair of classes to a class, for both families. A work-item owns a column: one sample. */
GROUP_KERNEL void svm_vote(global uint *winners, const global wide *sums, const global wide *rho, uint classes,
                           uint width)
{
    uint column = get_global_id(0);
    if (column >= width)
        return;
    uint winner = 0;
    uint most_votes = 0;
    for (uint own = 0; own < classes; own++) {
        uint votes = 0;
        for (uint other = 0; other < classes; other++) {
            if (other == own)
                continue;
            uint earlier = min(own, other);
            uint pair = earlier * (2 * classes - earlier - 1) / 2 + (max(own, other) - earlier - 1);
            /* A decision of exactly 0 is for the later class, and tied votes are for the earliest. */
            votes += wide_less(rho[pair], sums[(size_t)pair * width + column]) == (own == earlier);
        }
        winner = votes > most_votes ? own : winner;
        most_votes = max(most_votes, votes);
    }
    winners[column] = winner;
}
