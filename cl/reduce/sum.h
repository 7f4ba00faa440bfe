/* Sums. A float's is compensated, so its error does not grow with the count. */
#ifdef IS_FLOAT
#define term number
#define total number
#define result element
#define to_results(values) to_element(WIDTH, values)
#define terms_of(elements, job) to_number(WIDTH, elements)

/* Kahan's step. Once the sum is not finite nothing is lost, and the formula would give NaN. */
#define ADD_TO(type, sum, lost, addend)            \
    {                                              \
        type corrected = (addend) - (lost);        \
        type next = (sum) + corrected;             \
        type error = (next - (sum)) - corrected;   \
        lost = fabs(error) < INFINITY ? error : 0; \
        sum = next;                                \
    }
#else
/* Four terms are added before they are widened. */
#if ELEMENT_BYTES == 1
#define term short
#elif ELEMENT_BYTES == 2
#define term int
#else
#define term ulong
#endif
#define total ulong
#define result ulong
#define to_results(values) (values)
#define terms_of(elements, job) (PASTE(convert_, terms)((elements) ^ (bits)(job)->sign) - (term)(job)->sign)
#define ADD_TO(type, sum, lost, addend) sum += (addend)
#endif

#define PADDING(last) 0
#define unless_repeated(elements, is_repeated) \
    (PASTE(convert_, many(signed_bits))(is_repeated) ? (many(element))0 : (elements))
#define NOTHING 0

DEFINE_FOLD(plus)

typedef struct partial {
    total value;
#ifdef IS_FLOAT
    total extra; /* what rounding has added to it */
#endif
} partial;

typedef struct lanes {
    totals value;
    totals extra;
} lanes;

INLINE void take(lanes *state, terms next_terms, many(int) positions, const reduce_job *job)
{
    ADD_TO(totals, state->value, state->extra, PASTE(convert_, totals)(next_terms));
}

#define take_four(state, a, b, c, d, positions, step, job) take(state, ((a) + (b)) + ((c) + (d)), positions, job)

INLINE partial merge(partial a, partial b)
{
    ADD_TO(total, a.value, a.extra, b.value);
    return a;
}

INLINE partial fold_lanes(const lanes *state, long first_index, const reduce_job *job)
{
    partial all = {fold_vector(state->value)};
    return all;
}

#define partial_of(value, extra, first_index, job) \
    {                                              \
        value                                      \
    }
#define results_of(values, extras, job) to_results(values)
