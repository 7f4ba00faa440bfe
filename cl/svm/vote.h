/* From the sums of each pair of classes to a class, for both families. */

#define NEGLIGIBLE 1e-20f

INLINE float exponent_of(float value)
{
    return value == 0 ? -INFINITY : value <= encode_faint(FAINT_EXPONENT) ? decode_faint(value) : log(value);
}

/* The sign of a decision, found relative to its largest term so that nothing underflows. `values` is the sample's
 * column of the lines. */
INLINE bool is_faintly_positive(const global svm_term *terms, uint count, const global float *values, uint width,
                                svm_rho rho)
{
    float top = rho.log_magnitude;
    for (uint t = 0; t < count; t++)
        top = fmax(top, exponent_of(values[(size_t)terms[t].row * width]));
    if (top == -INFINITY)
        return false;
    wide sum = wide_from(-rho.sign * exp(rho.log_magnitude - top));
    for (uint t = 0; t < count; t++)
        sum = wide_add_product(sum, terms[t].weight, exp(exponent_of(values[(size_t)terms[t].row * width]) - top));
    return wide_to_float(sum) > 0;
}

/* A work-item owns a column: one sample. */
GROUP_KERNEL void svm_vote(global uint *winners, const global wide *sums, const global svm_rho *rho,
                           const global svm_list *lists, const global svm_term *terms, const global float *pool,
                           uint classes, uint width)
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
            wide sum = sums[(size_t)pair * width + column];
            bool positive = wide_less(rho[pair].value, sum);
            if (fabs(wide_to_float(sum)) < NEGLIGIBLE && fabs(wide_to_float(rho[pair].value)) < NEGLIGIBLE)
                positive =
                    is_faintly_positive(terms + lists[pair].first, lists[pair].count, pool + column, width, rho[pair]);
            votes += positive == (own == earlier);
        }
        winner = votes > most_votes ? own : winner;
        most_votes = max(most_votes, votes);
    }
    winners[column] = winner;
}
