/* Sums. A float's is compensated, so its error does not grow with the count. */
#ifdef IS_FLOAT
#define total number
#define result element
#define to_results(values) to_element(WIDTH, values)
#define terms_of(elements, job) to_number(WIDTH, elements)

/* Kahan's step. Once the sum is not finite nothing is lost, and the formula would give NaN. */
#define ADD_TO(type, sum, lost, term)              \
    {                                              \
        type corrected = (term) - (lost);          \
        type next = (sum) + corrected;             \
        type error = (next - (sum)) - corrected;   \
        lost = fabs(error) < INFINITY ? error : 0; \
        sum = next;                                \
    }
#else
#define total ulong
#define result ulong
#define to_results(values) (values)
#define terms_of(elements, job) (many(convert_ulong)((elements) ^ (bits)(job)->sign) - (ulong)(job)->sign)
#define ADD_TO(type, sum, lost, term) sum += (term)
#endif

#define PADS_WITH_ZERO
#define NOTHING 0

typedef struct partial {
    total value;
    total extra; /* what rounding has added to it */
} partial;

typedef struct lanes {
    totals value;
    totals extra;
} lanes;

INLINE void take(lanes *state, totals terms, many(int) positions, const reduce_job *job)
{
    ADD_TO(totals, state->value, state->extra, terms);
}

#define take_four(state, a, b, c, d, positions, step, job) take(state, ((a) + (b)) + ((c) + (d)), positions, job)

INLINE partial merge(partial a, partial b)
{
    ADD_TO(total, a.value, a.extra, b.value);
    return a;
}

INLINE partial fold_lanes(const lanes *state, long first_index, const reduce_job *job)
{
    partial all = {fold_width(plus, state->value), 0};
    return all;
}

#define partial_of(value, extra, first_index, job) \
    {                                              \
        value, 0                                   \
    }
#define results_of(values, extras, job) to_results(values)
