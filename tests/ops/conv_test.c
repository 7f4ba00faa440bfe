/* Every algorithm of the convolution against the reference. conv_api_test.c has what it refuses and promises. */
#include "support/numbers.h"
#include "support/programs.h"
#include "support/views.h"

#include "ops/conv/reference.h"

#include <inttypes.h>

#define PICK(random, ...) \
    pick(random, (const int64_t[]){__VA_ARGS__}, sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

enum {
    ALGO_COUNT = KILN_CONV_WINOGRAD + 1
};

typedef struct conv_problem {
    int64_t batch;
    int64_t channels; /* This and the next count within one group. */
    int64_t outputs;
    int64_t image[2];
    int64_t filter[2];
    kiln_conv_params params;
} conv_problem;

typedef struct conv_case {
    conv_problem problem;
    kiln_type type;
    bool dense;
    bool has_bias;
    bool has_nan;
} conv_case;

typedef struct operands {
    view in;
    view filters;
    view bias;
    layout out_layout;
    kn_expected *expected;
    kn_expected *expected_of_winograd; /* This is NULL if Winograd does not apply. */
} operands;

typedef struct tally {
    int cases;
    int for_winograd;
    int runs[ALGO_COUNT];
} tally;

static shape in_layout(const conv_problem *of, int64_t channels, int64_t height, int64_t width)
{
    return of->params.layout == KILN_CONV_NHWC ? (shape){4, {of->batch, height, width, channels}}
                                               : (shape){4, {of->batch, channels, height, width}};
}

static int64_t output_extent(const conv_problem *of, int axis)
{
    const kiln_conv_params *params = &of->params;
    int64_t padded = params->pad[axis] + of->image[axis] + params->pad[2 + axis];
    return (padded - (of->filter[axis] - 1) * params->dilation[axis] - 1) / params->stride[axis] + 1;
}

static shape conv_input_shape(const conv_problem *of)
{
    return in_layout(of, of->params.groups * of->channels, of->image[0], of->image[1]);
}

static shape conv_filter_shape(const conv_problem *of)
{
    return (shape){4, {of->params.groups * of->outputs, of->channels, of->filter[0], of->filter[1]}};
}

static shape conv_output_shape(const conv_problem *of)
{
    return in_layout(of, of->params.groups * of->outputs, output_extent(of, 0), output_extent(of, 1));
}

static bool conv_suits_winograd(const conv_problem *problem)
{
    bool suits = true;
    for (int axis = 0; axis < 2; axis++)
        suits = suits && problem->filter[axis] == 3 && problem->params.stride[axis] == 1 &&
                problem->params.dilation[axis] == 1;
    return suits;
}

static int64_t pick(rng *random, const int64_t *choices, size_t count)
{
    return choices[rng_next(random) % count];
}

static bool one_in(rng *random, int64_t count)
{
    return rng_between(random, 1, count) == 1;
}

static void describe(const conv_case *tried, kiln_conv_algo algo)
{
    const conv_problem *problem = &tried->problem;
    const kiln_conv_params *params = &problem->params;
    describe_case("%s, %s, %s, batch %d, %d groups of %d to %d channels, image %d x %d, filter %d x %d, stride %d,%d, "
                  "dilation %d,%d, pad %d,%d,%d,%d%s%s%s",
                  kiln_conv_algo_name(algo), kiln_type_name(tried->type),
                  params->layout == KILN_CONV_NHWC ? "nhwc" : "nchw", (int)problem->batch, (int)params->groups,
                  (int)problem->channels, (int)problem->outputs, (int)problem->image[0], (int)problem->image[1],
                  (int)problem->filter[0], (int)problem->filter[1], (int)params->stride[0], (int)params->stride[1],
                  (int)params->dilation[0], (int)params->dilation[1], (int)params->pad[0], (int)params->pad[1],
                  (int)params->pad[2], (int)params->pad[3], tried->has_bias ? ", bias" : "",
                  params->relu ? ", relu" : "", tried->has_nan ? ", a NaN" : "");
}

/* Gives the values too, for the caller to free. */
static void *random_view(view *made, rng *random, const conv_case *tried, shape of, bool with_nan)
{
    size_t count = shape_count(of);
    void *values = random_values(random, tried->type, count, 1, false);
    if (with_nan && count > 0)
        kn_set_number(tried->type, values, rng_next(random) % count, (double)NAN);
    *made = view_create(tried->type, of, tried->dense ? DENSE : random_layout(random), random, values);
    return values;
}

static kn_expected *expected_outputs(kn_conv_operands conv, kiln_conv_algo algo)
{
    kn_expected *expected = test_alloc((size_t)kn_element_count(&conv.out), sizeof *expected);
    conv.params.algo = algo;
    kn_conv_reference(expected, &conv);
    return expected;
}

static operands operands_create(rng *random, const conv_case *tried)
{
    const conv_problem *problem = &tried->problem;
    const shape filter_shape = conv_filter_shape(problem);
    operands made = {.out_layout = tried->dense ? DENSE : random_layout(random)};
    void *in = random_view(&made.in, random, tried, conv_input_shape(problem), tried->has_nan);
    void *filters = random_view(&made.filters, random, tried, filter_shape, false);
    void *bias = random_view(&made.bias, random, tried, (shape){1, {filter_shape.extents[0]}}, false);
    const kn_conv_operands conv = {.params = problem->params,
                                   .out = dense_tensor(tried->type, conv_output_shape(problem)),
                                   .in = dense_tensor(tried->type, conv_input_shape(problem)),
                                   .filters = dense_tensor(tried->type, filter_shape),
                                   .in_values = in,
                                   .filter_values = filters,
                                   .bias_values = tried->has_bias ? bias : NULL};
    made.expected = expected_outputs(conv, KILN_CONV_DIRECT);
    made.expected_of_winograd = conv_suits_winograd(problem) ? expected_outputs(conv, KILN_CONV_WINOGRAD) : NULL;
    free(in);
    free(filters);
    free(bias);
    return made;
}

static void operands_destroy(operands *ending)
{
    view_destroy(&ending->in);
    view_destroy(&ending->filters);
    view_destroy(&ending->bias);
    free(ending->expected);
    free(ending->expected_of_winograd);
}

static void run_in_exact_workspace(const kiln_conv_plan *plan, const view *out, const view *in)
{
    size_t bytes = (size_t)kiln_conv_plan_describe(plan)->workspace_bytes;
    void *nans = memset(test_alloc(bytes, 1), 0xFF, bytes);
    kiln_buffer_params params = KILN_BUFFER_PARAMS_INIT;
    params.contents = nans;
    kiln_buffer *workspace = NULL;
    assert_ok(kiln_buffer_create(context, &workspace, bytes, &params));
    assert_ok(kiln_conv_plan_run(queue, plan, &out->tensor, &in->tensor, workspace));
    kiln_buffer_destroy(&workspace);
    free(nans);
}

static void require_answers(const view *out, const operands *given, kiln_conv_algo algo)
{
    const int64_t *extents = out->tensor.shape;
    const kn_expected *expected = algo == KILN_CONV_WINOGRAD ? given->expected_of_winograd : given->expected;
    require(expected, "Winograd ran where it does not apply");
    void *values = view_read(out);
    for (int64_t i = 0; i < (int64_t)out->count; i++) {
        double got = kn_number_at(out->tensor.type, values, (size_t)i);
        /* Winograd may spread a NaN over its tile. */
        bool may_be_anything = isinf(expected[i].bound) && !isnan(expected[i].value);
        require(may_be_anything || kn_is_close(out->tensor.type, got, expected[i]),
                "out[%" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64
                "] is %.9g, not %.9g (out: %s; in: %s; filters: %s)",
                i / extents[3] / extents[2] / extents[1], i / extents[3] / extents[2] % extents[1],
                i / extents[3] % extents[2], i % extents[3], got, expected[i].value, out->description,
                given->in.description, given->filters.description);
    }
    free(values);
}

/* False if the algorithm does not apply. */
static bool check_algo(rng *random, const conv_case *tried, const operands *given, kiln_conv_algo algo)
{
    kiln_conv_params params = tried->problem.params;
    params.algo = algo;
    describe(tried, algo);
    kiln_conv_plan *plan = NULL;
    kiln_status status = kiln_conv_plan_create(queue, &plan, &given->in.tensor, &given->filters.tensor,
                                               tried->has_bias ? &given->bias.tensor : NULL, &params);
    if (status == KILN_ERR_UNSUPPORTED)
        return false;
    assert_ok(status);
    kiln_conv_algo used = kiln_conv_plan_describe(plan)->algo;
    require(algo == KILN_CONV_AUTO || used == algo, "the plan has %s", kiln_conv_algo_name(used));
    view out = view_create(tried->type, conv_output_shape(&tried->problem), given->out_layout, random, NULL);
    run_in_exact_workspace(plan, &out, &given->in);
    kiln_conv_plan_destroy(&plan);
    require_answers(&out, given, used);
    view_destroy(&out);
    return true;
}

static void check_case(tally *count, rng *random, const conv_case *tried)
{
    operands given = operands_create(random, tried);
    /* Auto only repeats one of the others, which is slow on a simulator. */
    for (int algo = small_cases_only() ? KILN_CONV_DIRECT : KILN_CONV_AUTO; algo < ALGO_COUNT; algo++)
        count->runs[algo] += check_algo(random, tried, &given, (kiln_conv_algo)algo);
    describe_case("%s", "");
    count->cases++;
    count->for_winograd += conv_suits_winograd(&tried->problem);
    operands_destroy(&given);
}

static void require_that_all_ran(const tally *count)
{
    for (int algo = small_cases_only() ? KILN_CONV_DIRECT : KILN_CONV_AUTO; algo < ALGO_COUNT; algo++) {
        int due = algo == KILN_CONV_WINOGRAD ? count->for_winograd : count->cases;
        require(count->runs[algo] == due && due * 5 >= count->cases, "%s ran on %d of %d cases, and applies to %d",
                kiln_conv_algo_name((kiln_conv_algo)algo), count->runs[algo], count->cases, due);
    }
}

/* What is no part of a shape. */
static conv_case dress(rng *random, conv_problem problem)
{
    conv_case made = {.problem = problem};
    made.type = one_in(random, 4) && type_is_tested(KILN_F16) ? KILN_F16 : KILN_F32;
    made.dense = one_in(random, 2);
    made.has_bias = !one_in(random, 3);
    made.has_nan = one_in(random, 6);
    made.problem.params.relu = one_in(random, 3);
    return made;
}

static int64_t random_channels(rng *random)
{
    return one_in(random, 5) ? rng_between(random, 1, 40)
                             : PICK(random, 1, 1, 2, 3, 3, 4, 6, 7, 8, 15, 16, 17, 31, 32, 33, 64, 65, 100);
}

static void any_channels(conv_problem *problem, rng *random)
{
    int64_t kind = rng_between(random, 0, 4);
    bool depthwise = kind == 0;
    problem->params.groups = depthwise ? random_channels(random) : kind == 1 ? rng_between(random, 2, 5) : 1;
    problem->channels = depthwise ? 1 : random_channels(random);
    problem->outputs = depthwise ? PICK(random, 1, 1, 1, 2, 3, 8) : random_channels(random);
}

static void depthwise_channels(conv_problem *problem, rng *random)
{
    problem->params.groups = random_channels(random);
    problem->channels = problem->outputs = 1;
}

/* Half are the filters that networks use, for which there are fast paths. */
static void choose_filter(conv_problem *problem, rng *random, bool for_winograd)
{
    kiln_conv_params *params = &problem->params;
    bool usual = one_in(random, 2);
    int64_t side = for_winograd ? 3 : PICK(random, 1, 1, 1, 3, 3, 5, 7);
    int64_t stride = for_winograd ? 1 : side == 1 ? PICK(random, 1, 1, 2) : PICK(random, 1, 2);
    int64_t pad = one_in(random, 4) ? 0 : side / 2;
    for (int axis = 0; axis < 2; axis++) {
        bool odd = !usual && !for_winograd;
        problem->filter[axis] = odd ? PICK(random, 1, 2, 3, 3, 4, 7) : side;
        params->stride[axis] = odd ? PICK(random, 1, 1, 2, 3, 9) : stride;
        params->dilation[axis] = odd ? PICK(random, 1, 1, 1, 2, 3, 17) : 1;
        params->pad[axis] = usual ? pad : PICK(random, 0, 0, 1, 2, 3, 8);
        params->pad[2 + axis] = usual ? pad : PICK(random, 0, 0, 1, 2, 3, 19);
    }
}

/* The edges that matter are the output's. A filter that is wider than that leaves the image gets more padding. */
static void choose_image(conv_problem *problem, rng *random)
{
    kiln_conv_params *params = &problem->params;
    for (int axis = 0; axis < 2; axis++) {
        int64_t outputs = axis == 1 || one_in(random, 4)
                              ? PICK(random, 1, 2, 3, 4, 5, 7, 8, 11, 12, 13, 15, 16, 17, 24, 31, 32, 33, 50, 65)
                              : rng_between(random, 1, 9);
        int64_t span = (problem->filter[axis] - 1) * params->dilation[axis] + 1;
        int64_t padded = (outputs - 1) * params->stride[axis] + span + rng_between(random, 0, params->stride[axis] - 1);
        if (span > 9 && one_in(random, 2))
            params->pad[axis] = params->pad[2 + axis] = span / 2;
        problem->image[axis] = KN_MAX(padded - params->pad[axis] - params->pad[2 + axis], 1);
    }
}

static size_t cost_of(const conv_problem *problem)
{
    size_t terms = (size_t)(problem->channels * problem->filter[0] * problem->filter[1]);
    return shape_count(conv_output_shape(problem)) * (terms + 10) + 10 * shape_count(conv_input_shape(problem));
}

typedef void channel_chooser(conv_problem *problem, rng *random);

static conv_problem random_problem(rng *random, channel_chooser *choose_channels, bool for_winograd, size_t most_cost)
{
    for (;;) {
        conv_problem problem = {.batch = PICK(random, 1, 1, 2, 3), .params = KILN_CONV_PARAMS_INIT};
        problem.params.layout = one_in(random, 2) ? KILN_CONV_NHWC : KILN_CONV_NCHW;
        choose_channels(&problem, random);
        choose_filter(&problem, random, for_winograd);
        choose_image(&problem, random);
        if (cost_of(&problem) <= most_cost)
            return problem;
    }
}

static void check_random_cases(channel_chooser *choose_channels, int own_rounds, int small_rounds, uint64_t seed)
{
    rng random = {seed + variant_number()};
    tally count = {0};
    for (int round = 0; round < (small_cases_only() ? small_rounds
                                 : is_own_variant() ? own_rounds
                                                    : own_rounds / 4);
         round++) {
        conv_problem problem =
            random_problem(&random, choose_channels, round % 3 == 0, small_cases_only() ? 6000 : 1500000);
        const conv_case tried = dress(&random, problem);
        check_case(&count, &random, &tried);
    }
    require_that_all_ran(&count);
}

static void random_shapes_and_layouts(void **state)
{
    (void)state;
    check_random_cases(any_channels, 360, 9, 1);
}

/* These have kernels of their own, which few of the cases above reach. */
static void random_depthwise_layers(void **state)
{
    (void)state;
    check_random_cases(depthwise_channels, 120, 6, 100);
}

/* Square, and the same on every side. */
typedef struct layer {
    int64_t batch;
    int64_t groups;
    int64_t channels;
    int64_t outputs;
    int64_t image;
    int64_t filter;
    int64_t stride;
    int64_t pad;
} layer;

static void check_in_both_layouts(const layer *layers, size_t layer_count, uint64_t seed)
{
    rng random = {seed};
    tally count = {0};
    for (size_t i = 0; i < 2 * layer_count; i++) {
        const layer of = layers[i / 2];
        conv_problem problem = {
            of.batch, of.channels, of.outputs, {of.image, of.image}, {of.filter, of.filter}, KILN_CONV_PARAMS_INIT};
        problem.params.groups = of.groups;
        problem.params.layout = i % 2 ? KILN_CONV_NHWC : KILN_CONV_NCHW;
        for (int side = 0; side < 4; side++) {
            problem.params.stride[side % 2] = of.stride;
            problem.params.pad[side] = of.pad;
        }
        const conv_case tried = dress(&random, problem);
        check_case(&count, &random, &tried);
    }
    require_that_all_ran(&count);
}

/* With no channels, or no image, the output is the bias. */
static void empty_batches_channels_and_images(void **state)
{
    (void)state;
    static const layer layers[] = {{0, 1, 3, 4, 5, 3, 1, 1}, {2, 1, 0, 5, 4, 3, 1, 1}, {1, 2, 0, 3, 4, 1, 2, 0},
                                   {2, 1, 3, 0, 4, 3, 1, 0}, {2, 1, 3, 5, 0, 3, 1, 2}, {1, 4, 1, 1, 0, 1, 1, 1}};
    check_in_both_layouts(layers, KN_COUNT_OF(layers), 2);
}

static void layers_of_many_tasks_and_chunks(void **state)
{
    (void)state;
    skip_if_small();
    static const layer layers[] = {
        {3, 1, 24, 40, 45, 3, 1, 1},  {1, 1, 530, 70, 7, 3, 1, 1},  {2, 1, 20, 300, 14, 3, 1, 1},
        {2, 1, 300, 70, 23, 1, 1, 0}, {1, 1, 2100, 20, 9, 1, 1, 0}, {2, 1, 3, 34, 101, 7, 2, 3},
        {2, 70, 1, 1, 57, 3, 1, 1},   {1, 1, 1, 1, 600, 3, 1, 1},   {150, 2, 5, 9, 5, 3, 2, 1},
    };
    check_in_both_layouts(layers, KN_COUNT_OF(layers), 3);
}

static void long_work_is_cut_into_launches(void **state)
{
    (void)state;
    skip_if_small();
    static const layer layers[] = {
        {3, 1, 17, 33, 30, 3, 1, 1}, {3, 24, 1, 2, 40, 3, 1, 1}, {2, 2, 40, 20, 41, 1, 1, 0}};
    uint64_t start = counters_of(context).launches;
    check_in_both_layouts(layers, KN_COUNT_OF(layers), 4);
    uint64_t uncut = counters_of(context).launches - start;
    set_slice_elements(100000);
    check_in_both_layouts(layers, KN_COUNT_OF(layers), 4);
    assert_true(counters_of(context).launches - start > 3 * uncut);
}

/* The first plan is made while the slices are small, and runs after they have grown. */
static void no_slice_changes_a_bit_or_the_workspace(void **state)
{
    (void)state;
    skip_if_small();
    rng random = {5};
    conv_case tried = {{1, 32, 20, {9, 7}, {3, 3}, KILN_CONV_PARAMS_INIT}, .type = KILN_F32, .dense = true};
    kiln_conv_params *params = &tried.problem.params;
    operands given = operands_create(&random, &tried);
    for (int algo = KILN_CONV_DIRECT; algo < ALGO_COUNT; algo++) {
        params->algo = (kiln_conv_algo)algo;
        void *results[2];
        for (int i = 0; i < 2; i++) {
            kiln_conv_plan *plan = NULL;
            set_slice_elements(i ? 0 : 3000);
            assert_ok(kiln_conv_plan_create(queue, &plan, &given.in.tensor, &given.filters.tensor, NULL, params));
            set_slice_elements(0);
            view out = view_create(KILN_F32, conv_output_shape(&tried.problem), DENSE, &random, NULL);
            run_in_exact_workspace(plan, &out, &given.in);
            require_answers(&out, &given, params->algo);
            results[i] = view_read(&out);
            view_destroy(&out);
            kiln_conv_plan_destroy(&plan);
        }
        assert_memory_equal(results[0], results[1], shape_count(conv_output_shape(&tried.problem)) * sizeof(float));
        free(results[0]);
        free(results[1]);
    }
    operands_destroy(&given);
}

static int restore_slices(void **state)
{
    (void)state;
    set_slice_elements(0);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_shapes_and_layouts),
        cmocka_unit_test(random_depthwise_layers),
        cmocka_unit_test(empty_batches_channels_and_images),
        cmocka_unit_test(layers_of_many_tasks_and_chunks),
        cmocka_unit_test_teardown(long_work_is_cut_into_launches, restore_slices),
        cmocka_unit_test_teardown(no_slice_changes_a_bit_or_the_workspace, restore_slices),
    };
    make_variants_frugal();
    return RUN_FOR_EACH_VARIANT(tests);
}
