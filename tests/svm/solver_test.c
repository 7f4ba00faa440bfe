/* The solver on problems that C-SVC does not pose: any linear term, a bound for each variable, rows that repeat or are
 * left out, and a start that is not zero. */
#include "support/samples.h"

#include "svm/line_cache.h"

static const double gamma_used = 0.03;
static const double eps = 0.001;

typedef struct bench {
    samples set;
    kn_svm_device device;
    kn_frame frame;
    kn_points points;
    kn_line_cache cache;
} bench;

static void bench_init(bench *on, size_t rows, kiln_svm_precision precision)
{
    on->set = samples_create(1, rows, 40, 2);
    assert_ok(kn_svm_device_init(&on->device, queue, precision));
    assert_ok(kn_frame_fit(&on->frame, &on->set.data, gamma_used));
    assert_ok(kn_points_create(&on->points, &on->device, rows, on->set.features, true));
    assert_ok(kn_points_load(&on->points, &on->device, &on->frame, &on->set.data, NULL, 0, on->points.capacity));
    assert_ok(kn_line_cache_init(&on->cache, &on->device, &on->points, kn_points_rbf(&on->points, &on->frame),
                                 (uint32_t[]){0, on->points.capacity}, 1, KILN_SVM_CACHE_AUTO));
}

static void bench_release(bench *on)
{
    kn_line_cache_release(&on->cache);
    kn_points_release(&on->points);
    kn_frame_release(&on->frame);
    kn_svm_device_release(&on->device);
    samples_destroy(&on->set);
}

static void solve(bench *on, kn_problem *problems, size_t count)
{
    assert_ok(kn_solve(&on->device, &on->cache.provider, problems, count, &(kn_solver_params){.eps = eps}));
}

static double balance_of(const kn_problem *problem)
{
    double balance = 0;
    for (uint32_t i = 0; i < problem->count; i++)
        balance += problem->variables[i].sign * problem->variables[i].alpha;
    return balance;
}

static void require_solved(const kn_problem *problem, const samples *set, double balance)
{
    double highest = -(double)INFINITY;
    double lowest = (double)INFINITY;
    double objective = 0;
    for (const kn_variable *own = problem->variables; own < problem->variables + problem->count; own++) {
        double sum = 0;
        for (const kn_variable *other = problem->variables; other < problem->variables + problem->count; other++)
            if (other->alpha != 0)
                sum += other->sign * other->alpha *
                       reference_rbf(set->values + own->row * set->features, set->values + other->row * set->features,
                                     set->features, gamma_used);
        assert_true(own->alpha >= 0 && own->alpha <= own->bound);
        objective += own->alpha * (own->sign * sum / 2 + own->linear);
        if (own->sign > 0 ? own->alpha < own->bound : own->alpha > 0)
            highest = fmax(highest, -own->sign * own->linear - sum);
        if (own->sign > 0 ? own->alpha > 0 : own->alpha < own->bound)
            lowest = fmin(lowest, -own->sign * own->linear - sum);
    }
    require(problem->fit.converged && highest - lowest < 2 * eps, "the true gap is %g", highest - lowest);
    assert_near(balance_of(problem), balance, 1e-9);
    assert_near(problem->fit.objective, objective, 1e-5 * fabs(objective));
}

/* Two variables a row, with targets far from zero. */
static kn_problem regression(const samples *set)
{
    kn_problem problem = {.variables = test_alloc(2 * set->rows, sizeof(kn_variable)),
                          .count = 2 * (uint32_t)set->rows};
    for (uint32_t i = 0; i < problem.count; i++) {
        int32_t sign = i % 2 ? -1 : 1;
        double target = 1e5 + sin(3 * set->values[i / 2 * set->features]);
        problem.variables[i] = (kn_variable){i / 2, sign, 0.1 - sign * target, 2, 0};
    }
    return problem;
}

/* One sign, and a start that fixes the total. */
static kn_problem one_class(const samples *set)
{
    kn_problem problem = {.variables = test_alloc(set->rows, sizeof(kn_variable)), .count = (uint32_t)set->rows};
    for (uint32_t i = 0; i < problem.count; i++)
        problem.variables[i] = (kn_variable){i, 1, 0, 1, i < problem.count * 4 / 5 ? 0.25 + i % 2 * 0.75 : 0};
    return problem;
}

/* Every third row, backwards, each with a bound of its own; some are zero. */
static kn_problem weighted_subset(const samples *set)
{
    kn_problem problem = {.variables = test_alloc(set->rows / 3, sizeof(kn_variable)),
                          .count = (uint32_t)set->rows / 3};
    for (uint32_t i = 0; i < problem.count; i++) {
        uint32_t row = (uint32_t)set->rows - 1 - 3 * i;
        problem.variables[i] = (kn_variable){row, set->labels[row] == set->labels[0] ? 1 : -1, -1, i % 7 * 0.3, 0};
    }
    return problem;
}

static void general_problems_are_solved_in_one_batch_and_restart_for_free(void **state)
{
    (void)state;
    for (const kiln_svm_precision *precision = precisions(); *precision; precision++) {
        bench on;
        bench_init(&on, small_cases_only() ? 7 : 700, *precision);
        kn_problem problems[] = {regression(&on.set), one_class(&on.set), weighted_subset(&on.set)};
        const double balances[] = {0, balance_of(&problems[1]), 0};
        solve(&on, problems, KN_COUNT_OF(problems));
        for (size_t i = 0; i < KN_COUNT_OF(problems); i++)
            require_solved(&problems[i], &on.set, balances[i]);
        solve(&on, problems + 1, 2);
        for (size_t i = 0; i < KN_COUNT_OF(problems); i++) {
            assert_true((problems[i].fit.iterations == 0) == (i > 0));
            free(problems[i].variables);
        }
        bench_release(&on);
    }
}

static void kernel_values_are_symmetric_with_ones_on_the_diagonal(void **state)
{
    (void)state;
    enum {
        ROWS = 16
    };
    bench on;
    bench_init(&on, ROWS, KILN_SVM_PRECISION_AUTO);
    assert_false(on.cache.lines.rbf.differences);
    kn_problem problem = one_class(&on.set);
    solve(&on, &problem, 1);
    uint32_t slots[ROWS];
    float lines[ROWS][ROWS];
    assert_ok(kiln_read(queue, slots, on.cache.lines.slot_of, 0, sizeof slots));
    for (size_t i = 0; i < ROWS; i++)
        assert_ok(kiln_read(queue, lines[i], on.cache.lines.pool,
                            (uint64_t)slots[i] * on.points.capacity * sizeof(float), sizeof lines[i]));
    for (size_t i = 0; i < ROWS; i++) {
        assert_true(lines[i][i] == 1);
        for (size_t j = 0; j < i; j++)
            assert_true(lines[i][j] == lines[j][i] && lines[i][j] < 1);
    }
    free(problem.variables);
    bench_release(&on);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(general_problems_are_solved_in_one_batch_and_restart_for_free),
        cmocka_unit_test(kernel_values_are_symmetric_with_ones_on_the_diagonal),
    };
    return RUN_FOR_EACH_VARIANT(tests);
}
