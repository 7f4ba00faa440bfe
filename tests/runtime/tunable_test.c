/* Tuning an application's own kernel. */
#include "support/planted.h"
#include "support/programs.h"

/* This is the kernel of docs/tuning.md, with a fault added at STEP 3. */
static const char scale_text[] = "kernel void scale(global float *out, global const float *in, uint count)\n"
                                 "{\n"
                                 "    size_t first = get_global_id(0) * STEP;\n"
                                 "    for (size_t i = first; i < first + STEP && i < count; i++)\n"
                                 "        out[i] = 2 * in[i] + (STEP == 3 && i == 7);\n"
                                 "}\n";

enum {
    COUNT = 1001
};

typedef struct scaling {
    kiln_buffer *out;
    kiln_buffer *in;
    uint32_t count;
} scaling;

static kiln_context *context;
static kiln_source source;
static scaling data;

static kiln_status launch_scale(void *user, kiln_queue *queue, const kiln_variant *variant)
{
    const scaling *job = user;
    uint32_t step = (uint32_t)variant->values[0];
    kiln_range range = kiln_variant_range(variant, kiln_range_1d((job->count + step - 1) / step));
    kiln_arg args[] = {kiln_arg_buffer(job->out), kiln_arg_buffer(job->in), kiln_arg_u32(job->count)};
    return kiln_launch(queue, variant->kernel, range, args, 3);
}

/* The winner is planted. */
static kiln_status launch_rigged(void *user, kiln_queue *queue, const kiln_variant *variant)
{
    if (variant->values[0] == 1 || variant->group[0] == 4)
        kn_sleep(3 * SLOW);
    return launch_scale(user, queue, variant);
}

static const kiln_group groups[] = {{4, 0, 0}, {4096, 16, 0}, {8, 0, 0}};
static const int32_t steps[] = {1, 3, 16};
static const kiln_knob knobs[] = {{"STEP", steps, 3}};

static kiln_tunable scale_tunable(void)
{
    kiln_tunable tunable = KILN_TUNABLE_INIT;
    tunable.source = &source;
    tunable.kernel = "scale";
    tunable.groups = groups;
    tunable.group_count = 3;
    tunable.knobs = knobs;
    tunable.knob_count = 1;
    return tunable;
}

static kiln_tunable_job scale_job(void)
{
    kiln_tunable_job job = KILN_TUNABLE_JOB_INIT;
    job.user = &data;
    job.launch = launch_rigged;
    job.output = data.out;
    return job;
}

static int open_device(void **state)
{
    (void)state;
    float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)i;
    kiln_buffer_params contents = KILN_BUFFER_PARAMS_INIT;
    contents.contents = values;
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.state_dir = "off";
    source = source_of(scale_text);
    data.count = COUNT;
    assert_ok(kiln_open(&context, &params));
    assert_ok(kiln_buffer_create(context, &data.in, sizeof values, &contents));
    assert_ok(kiln_buffer_create(context, &data.out, sizeof values, NULL));
    return 0;
}

static int close_device(void **state)
{
    (void)state;
    kiln_close(&context);
    return 0;
}

static void expect_variant(const kiln_tunable *tunable, size_t group, int32_t step)
{
    kiln_variant variant;
    float last = 0;
    kiln_queue *queue = kiln_default_queue(context);
    assert_ok(kiln_tunable_get(context, &variant, tunable, 0));
    assert_int_equal(variant.group[0], group);
    assert_int_equal(variant.values[0], step);
    assert_ok(kiln_fill(queue, data.out, 0, COUNT * sizeof last, &last, sizeof last));
    assert_ok(launch_scale(&data, queue, &variant));
    assert_ok(kiln_read(queue, &last, data.out, (COUNT - 1) * sizeof last, sizeof last));
    assert_true(last == 2 * (COUNT - 1));
}

static void the_fastest_right_variant_is_found_and_then_given(void **state)
{
    (void)state;
    kiln_tunable tunable = scale_tunable();
    kiln_tunable_job job = scale_job();
    kiln_find_params params = KILN_FIND_PARAMS_INIT;
    params.seconds = INFINITY;
    kiln_findings *findings = NULL;
    expect_variant(&tunable, 4, 1);
    assert_ok(kiln_tunable_find(kiln_default_queue(context), &findings, &tunable, &job, &params));
    assert_int_equal(kiln_findings_count(findings), 9);
    assert_string_equal(kiln_findings_chosen(findings)->name, "8x1x1 STEP=16");
    for (size_t i = 0; i < 9; i++) {
        const kiln_finding *finding = kiln_findings_at(findings, i);
        kiln_find_outcome expected = strstr(finding->name, "4096x16x1") ? KILN_OUTCOME_DOES_NOT_APPLY
                                     : strstr(finding->name, "STEP=3")  ? KILN_OUTCOME_WRONG_RESULT
                                                                        : KILN_OUTCOME_OK;
        require(finding->outcome == expected, "%s: %s", finding->name, kiln_find_outcome_name(finding->outcome));
    }
    kiln_findings_destroy(&findings);
    expect_variant(&tunable, 8, 16);
    assert_int_equal(counters_of(context).searches, 1);

    /* A later version of the application has other lists. */
    tunable.groups = (const kiln_group[]){{80, 0, 0}, {8, 0, 0}};
    tunable.group_count = 2;
    tunable.knobs = (const kiln_knob[]){{"STEP", (const int32_t[]){1, 160, 16, 2}, 4}};
    expect_variant(&tunable, 8, 16);
    tunable.groups = groups;
    tunable.group_count = 1;
    tunable.knobs = (const kiln_knob[]){{"STEP", steps, 2}};
    expect_variant(&tunable, 4, 1);
    tunable = scale_tunable();
    tunable.problem = "another";
    expect_variant(&tunable, 4, 1);
}

static kiln_status find_fault(void *user, kiln_queue *queue, double *error)
{
    (void)user;
    (void)queue;
    *error = 0.25;
    return KILN_OK;
}

static void the_applications_check_judges_the_default_too(void **state)
{
    (void)state;
    kiln_tunable tunable = scale_tunable();
    tunable.problem = "checked";
    tunable.group_count = 1;
    tunable.knobs = (const kiln_knob[]){{"STEP", steps, 1}};
    kiln_tunable_job job = scale_job();
    job.check = find_fault;
    kiln_findings *findings = NULL;
    assert_ok(kiln_tunable_find(kiln_default_queue(context), &findings, &tunable, &job, NULL));
    assert_null(kiln_findings_chosen(findings));
    assert_true(kiln_findings_at(findings, 0)->error == 0.25);
    kiln_findings_destroy(&findings);
}

static void the_group_can_be_defined(void **state)
{
    (void)state;
    kiln_source fixed =
        source_of("#if GROUP_X != 4 || GROUP_Y != 1 || GROUP_Z != 1 || OWN != 5\n#error a define is missing\n#endif\n"
                  "kernel void scale(global int *out) { *out = STEP; }\n");
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = "-DOWN=5";
    kiln_tunable tunable = scale_tunable();
    tunable.source = &fixed;
    tunable.params = &params;
    tunable.define_group = true;
    kiln_variant variant;
    assert_ok(kiln_tunable_get(context, &variant, &tunable, 0));
    assert_int_equal(variant.group[0], 4);
}

static void bad_descriptions_are_told_apart(void **state)
{
    (void)state;
    kiln_findings *findings = NULL;
    char long_name[120] = "";
    memset(long_name, 'A', sizeof long_name - 1);
#define REFUSED(change, words)                                                                        \
    do {                                                                                              \
        kiln_tunable tunable = scale_tunable();                                                       \
        kiln_tunable_job job = scale_job();                                                           \
        kiln_knob knob = knobs[0];                                                                    \
        tunable.knobs = &knob;                                                                        \
        change;                                                                                       \
        assert_fails(kiln_tunable_find(kiln_default_queue(context), &findings, &tunable, &job, NULL), \
                     KILN_ERR_INVALID_ARGUMENT, words);                                               \
    } while (0)
    REFUSED(tunable.group_count = 0, "no groups");
    REFUSED(tunable.knob_count = 9, "9 knobs");
    REFUSED(tunable.kernel = NULL, "tunable->kernel is NULL");
    REFUSED(knob.name = "A=1 -DB", "not an identifier");
    REFUSED(knob.name = long_name, "bytes together");
    REFUSED(knob.count = 0, "STEP has no values");
    REFUSED(knob.count = SIZE_MAX, "more than 1024 variants");
    REFUSED(knob.values = ((const int32_t[]){1, 2, 1}), "both named \"4x1x1 STEP=1\"");
    REFUSED(job.launch = NULL, "job->launch is NULL");
    REFUSED(job.output = NULL, "needs an output");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fastest_right_variant_is_found_and_then_given),
        cmocka_unit_test(the_applications_check_judges_the_default_too),
        cmocka_unit_test(the_group_can_be_defined),
        cmocka_unit_test(bad_descriptions_are_told_apart),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
