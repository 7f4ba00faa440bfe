/* The recorder's calls. cli/test_log.py checks the values that it writes, and record_test.c its files. */
#include "support/programs.h"
#include "support/variants.h"

#include "runtime/core/context.h"

static const kn_cl *driver;
static uint64_t reads_seen;

static cl_int CL_API_CALL count_read(cl_command_queue on, cl_mem from, cl_bool blocking, size_t offset, size_t size,
                                     void *to, cl_uint count, const cl_event *after, cl_event *event)
{
    reads_seen++;
    return driver->clEnqueueReadBuffer(on, from, blocking, offset, size, to, count, after, event);
}

static int open_spied_context(void **state)
{
    static kn_cl spy;
    if (open_test_context(state) != 0)
        return -1;
    driver = context->cl;
    spy = *driver;
    spy.clEnqueueReadBuffer = count_read;
    context->cl = &spy;
    return 0;
}

static kiln_tensor vector_of(const float *values, int64_t count)
{
    kiln_tensor tensor;
    assert_ok(kiln_tensor_create(context, &tensor, KILN_F32, 1, &count, values));
    return tensor;
}

/* The recorder has no outputs, and every iteration is due. */
static kiln_recorder *recorder_of(uint32_t fields)
{
    kiln_recorder_params params = KILN_RECORDER_PARAMS_INIT;
    params.fields = fields;
    params.outputs = 0;
    params.every = 1;
    kiln_recorder *recorder = NULL;
    assert_ok(kiln_recorder_create(queue, &recorder, NULL, &params));
    return recorder;
}

static const kiln_record *report(kiln_recorder *recorder, const kiln_report *facts)
{
    assert_ok(kiln_recorder_report(recorder, 0, facts));
    assert_ok(kiln_recorder_flush(recorder));
    return kiln_recorder_last(recorder);
}

/* Counts the launches of one report, and checks its number of reads. */
static uint64_t launches_for(kiln_recorder *recorder, uint32_t fields, uint64_t reads)
{
    assert_ok(kiln_recorder_set_fields(recorder, fields));
    kiln_counters before = counters_of(context);
    reads_seen = 0;
    report(recorder, NULL);
    kiln_counters after = counters_of(context);
    assert_int_equal(reads_seen + after.reads - before.reads, reads);
    return after.launches - before.launches;
}

static void only_what_is_asked_for_is_computed_and_it_comes_in_one_read(void **state)
{
    (void)state;
    kiln_tensor large = vector_of(NULL, 1 << 20);
    assert_ok(kiln_fill(queue, large.buffer, 0, kiln_buffer_size(large.buffer), &(float){2}, sizeof(float)));
    kiln_recorder *recorder = recorder_of(0);
    for (kiln_role role = KILN_ROLE_PARAMETERS; role < KILN_ROLE_COUNT; role++)
        assert_ok(kiln_recorder_watch(recorder, "dense", role, &large));
    assert_int_equal(launches_for(recorder, KILN_FIELD_MEMORY | KILN_FIELD_LEARNING_RATES, 0), 0);
    uint64_t for_a_mean = launches_for(recorder, KILN_FIELD_MEAN(KILN_ROLE_UPDATES), 1);
    const kiln_record *record = kiln_recorder_last(recorder);
    assert_true(record->layer_count == 0 && record->entries[0].of[KILN_ROLE_UPDATES].mean == 2);
    uint64_t for_a_role = launches_for(recorder, KILN_FIELDS_OF_ROLE(KILN_ROLE_UPDATES), 1);
    assert_in_range(for_a_mean, 1, for_a_role - 1);
    assert_int_equal(launches_for(recorder, KILN_FIELDS_ALL, 1), KILN_ROLE_COUNT * for_a_role);
    kiln_recorder_destroy(&recorder);
    kiln_buffer_destroy(&large.buffer);
}

static void an_iteration_that_is_not_due_is_only_counted(void **state)
{
    (void)state;
    kiln_tensor losses = vector_of((float[]){1, 2}, 2);
    kiln_recorder *recorder = NULL;
    assert_ok(kiln_recorder_create(queue, &recorder, "new/folder", NULL));
    kiln_report facts = KILN_REPORT_INIT;
    facts.examples = 8;
    facts.losses = &losses;
    kiln_counters before = counters_of(context);
    for (int iteration = 1; iteration <= 10; iteration++) {
        assert_true(!kiln_recorder_last(recorder) && counters_of(context).launches == before.launches);
        assert_int_equal(kiln_recorder_is_due(recorder, iteration), iteration == 10);
        assert_ok(kiln_recorder_report(recorder, iteration, &facts));
    }
    for (double deadline = kn_now() + 120; !kiln_recorder_last(recorder) && kn_now() < deadline; kn_sleep(0.001))
        assert_ok(kiln_recorder_report(recorder, 11, &facts));
    const kiln_record *record = kiln_recorder_last(recorder);
    require(record, "no later report wrote the record");
    assert_true(record->iteration == 10 && record->score == 1.5);
    assert_true(record->performance.examples == 80 && record->performance.minibatches == 10);
    assert_true(record->performance.examples_per_second == 8 * record->performance.minibatches_per_second);
    kiln_recorder_destroy(&recorder);
    kiln_buffer_destroy(&losses.buffer);
}

static void tensors_are_replaced_and_dropped_by_name_and_may_have_their_own_rate(void **state)
{
    (void)state;
    kiln_tensor all = vector_of((float[]){1, 3, 8}, 3);
    kiln_tensor two = all;
    two.shape[0] = 2;
    kiln_recorder *recorder = recorder_of(KILN_FIELDS_ALL);
    assert_ok(kiln_recorder_watch(recorder, "layer", KILN_ROLE_ACTIVATIONS, &all));
    for (const char *name = "abc"; *name; name++)
        assert_ok(kiln_recorder_watch(recorder, name, KILN_ROLE_GRADIENTS, &all));
    assert_ok(kiln_recorder_watch(recorder, "c", KILN_ROLE_GRADIENTS, &two));
    assert_ok(kiln_recorder_watch(recorder, "abc", KILN_ROLE_GRADIENTS, NULL));
    assert_ok(kiln_recorder_set_learning_rate(recorder, "bc", 0.5));
    kiln_report facts = KILN_REPORT_INIT;
    facts.learning_rate = 0.25;
    const kiln_record *record = report(recorder, &facts);
    const kiln_record_entry *entries = record->entries;
    assert_true(record->parameter_count == 2 && record->layer_count == 1);
    assert_string_equal(entries[0].name, "bc");
    assert_string_equal(entries[2].name, "layer");
    assert_near(entries[0].of[KILN_ROLE_GRADIENTS].mean, 4, 1e-5);
    assert_near(entries[1].of[KILN_ROLE_GRADIENTS].mean, 2, 1e-5);
    assert_true(entries[0].learning_rate == 0.5f && entries[1].learning_rate == 0.25f);
    assert_true(isnan(entries[2].learning_rate));
    kiln_recorder_destroy(&recorder);
    kiln_buffer_destroy(&all.buffer);
}

static void a_record_is_of_the_time_of_its_report_and_destroying_writes_it(void **state)
{
    (void)state;
    kiln_tensor tensor = vector_of((float[]){3}, 1);
    kiln_recorder *recorder = NULL;
    assert_ok(kiln_recorder_create(queue, &recorder, "run", NULL));
    assert_ok(kiln_recorder_watch(recorder, "w", KILN_ROLE_PARAMETERS, &tensor));
    char text[] = "old";
    kiln_report facts = KILN_REPORT_INIT;
    facts.scalars = &(kiln_scalar){text, 1};
    facts.metadata = &(kiln_metadata){text, sizeof text};
    facts.scalar_count = facts.metadata_count = 1;
    assert_ok(kiln_recorder_report(recorder, 0, &facts));
    text[0] = '?';
    assert_ok(kiln_fill(queue, tensor.buffer, 0, sizeof(float), &(float){4}, sizeof(float)));
    assert_ok(kiln_recorder_watch(recorder, "w", KILN_ROLE_PARAMETERS, NULL));
    kiln_buffer_destroy(&tensor.buffer);
    kiln_recorder_destroy(&recorder);

    kiln_record_reader *reader = NULL;
    const kiln_record *record = NULL;
    assert_ok(kiln_record_reader_open(&reader, "run/" KILN_RECORDER_LOG));
    assert_ok(kiln_record_reader_next(reader, &record));
    require(record && record->entries[0].of[KILN_ROLE_PARAMETERS].mean == 3, "the record is missing, or later");
    assert_string_equal(record->entries[0].name, "w");
    assert_string_equal(record->scalars[0].name, "old");
    assert_string_equal(record->metadata[0].bytes, "old");
    kiln_record_reader_close(&reader);
}

/* There are more tensors than one launch takes, of two types, and both short and long. */
static void each_of_many_tensors_gets_its_own_figures(void **state)
{
    (void)state;
    kiln_tensor tensors[40];
    kiln_recorder *recorder = recorder_of(KILN_FIELDS_ALL);
    for (int32_t i = 0; i < (int32_t)KN_COUNT_OF(tensors); i++) {
        bool is_float = i % 5 != 0;
        int64_t length = i % 7 == 6 ? 200000 : 1 + 37 * i;
        assert_ok(kiln_tensor_create(context, &tensors[i], is_float ? KILN_F32 : KILN_I32, 1, &length, NULL));
        assert_ok(kiln_fill(queue, tensors[i].buffer, 0, 4 * (uint64_t)length,
                            is_float ? (const void *)&(float){(float)i} : &i, 4));
        assert_ok(kiln_recorder_watch(recorder, (char[]){(char)('0' + i), 0}, KILN_ROLE_PARAMETERS, &tensors[i]));
    }
    const kiln_record *record = report(recorder, NULL);
    for (size_t i = 0; i < KN_COUNT_OF(tensors); i++) {
        const kiln_record_stats *stats = &record->entries[i].of[KILN_ROLE_PARAMETERS];
        assert_true(stats->mean == (double)i && stats->min == (double)i && stats->max == (double)i);
        assert_int_equal(stats->counts[stats->bins / 2], tensors[i].shape[0]);
        kiln_buffer_destroy(&tensors[i].buffer);
    }
    kiln_recorder_destroy(&recorder);
}

static void values_that_are_not_finite_are_counted_and_spoil_the_score(void **state)
{
    (void)state;
    kiln_tensor tensor = vector_of((float[]){1, NAN, 3, -INFINITY}, 4);
    kiln_recorder *recorder = recorder_of(KILN_FIELDS_ALL);
    assert_ok(kiln_recorder_watch(recorder, "w", KILN_ROLE_GRADIENTS, &tensor));
    kiln_report facts = KILN_REPORT_INIT;
    facts.losses = &tensor;
    const kiln_record *record = report(recorder, &facts);
    assert_true(isnan(record->score) && record->entries[0].of[KILN_ROLE_GRADIENTS].mean == 2);
    assert_true(record->scalar_count == 1 && record->scalars[0].value == 2);
    assert_string_equal(record->scalars[0].name, "not_finite_gradients/w");
    kiln_recorder_destroy(&recorder);
    kiln_buffer_destroy(&tensor.buffer);
}

static void trimming_counts_from_the_record_before(void **state)
{
    (void)state;
    kiln_recorder *recorder = recorder_of(KILN_FIELD_TRIMMING);
    enum {
        MANY = 100
    };
    kiln_buffer *borrowed[MANY];
    for (size_t i = 0; i < MANY; i++)
        assert_ok(kiln_scratch_borrow(queue, &borrowed[i], 8));
    for (size_t i = 0; i < MANY; i++)
        kiln_scratch_return(queue, &borrowed[i]);
    assert_in_range(report(recorder, NULL)->trimming[0].count, 1, MANY);
    assert_int_equal(report(recorder, NULL)->trimming[0].count, 0);
    kiln_recorder_destroy(&recorder);
}

static void each_recorder_is_a_run_of_its_own(void **state)
{
    (void)state;
    kiln_recorder *first = recorder_of(0);
    kiln_recorder *second = recorder_of(0);
    assert_string_not_equal(report(first, NULL)->run_id, report(second, NULL)->run_id);
    kiln_recorder_destroy(&first);
    kiln_recorder_destroy(&second);
}

static void bad_settings_are_refused_with_their_cause(void **state)
{
    (void)state;
    write_text("file", "");
    kiln_recorder *recorder = NULL;
    assert_fails(kiln_recorder_create(queue, &recorder, "file/run", NULL), KILN_ERR_IO, "cannot create file/run");
    assert_fails(kiln_recorder_create(queue, &recorder, NULL, NULL), KILN_ERR_INVALID_ARGUMENT, "dir");
    const char *const causes[] = {"past the 22", "outputs", "every is 0", "bins is 65536", "run_id is not UTF-8"};
    for (size_t i = 0; i < KN_COUNT_OF(causes); i++) {
        kiln_recorder_params params = KILN_RECORDER_PARAMS_INIT;
        params.fields = i == 0 ? KILN_FIELDS_ALL + 1 : 0;
        params.outputs = i == 1 ? 4 : 0;
        params.every = i != 2;
        params.bins = KILN_RECORD_MAX + (i == 3);
        params.run_id = i == 4 ? "caf\xe9" : NULL;
        assert_fails(kiln_recorder_create(queue, &recorder, "run", &params), KILN_ERR_INVALID_ARGUMENT, causes[i]);
        assert_null(recorder);
    }
}

static void a_bad_call_is_refused_and_the_recorder_goes_on(void **state)
{
    (void)state;
    kiln_tensor tensor = vector_of((float[]){1}, 1);
    kiln_tensor too_long = tensor;
    too_long.shape[0] = 2;
    kiln_recorder *recorder = recorder_of(KILN_FIELDS_ALL);
    const kiln_status invalid = KILN_ERR_INVALID_ARGUMENT;
    assert_fails(kiln_recorder_watch(recorder, "\xed\xa0\x80", KILN_ROLE_UPDATES, &tensor), invalid, "not UTF-8");
    assert_fails(kiln_recorder_watch(recorder, "w", KILN_ROLE_COUNT, &tensor), invalid, "role 4");
    assert_fails(kiln_recorder_watch(recorder, "w", KILN_ROLE_UPDATES, &too_long), invalid, "buffer");
    assert_fails(kiln_recorder_set_learning_rate(recorder, "w", 1), invalid, "no parameter named \"w\"");
    assert_fails(kiln_recorder_report(recorder, -1, NULL), invalid, "the iteration is -1");
    kiln_report facts = KILN_REPORT_INIT;
    facts.losses = &too_long;
    assert_fails(kiln_recorder_report(recorder, 0, &facts), invalid, "buffer");
    facts.score = &(double){1};
    assert_fails(kiln_recorder_report(recorder, 0, &facts), invalid, "both a score and losses");
    facts.losses = NULL;
    facts.scalar_count = 1;
    assert_fails(kiln_recorder_report(recorder, 0, &facts), invalid, "they are NULL");
    const kiln_record *record = report(recorder, NULL);
    assert_true(record->parameter_count == 0 && record->performance.minibatches == 1);
    kiln_recorder_destroy(&recorder);
    kiln_buffer_destroy(&tensor.buffer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_is_asked_for_is_computed_and_it_comes_in_one_read),
        scratch_test(an_iteration_that_is_not_due_is_only_counted),
        cmocka_unit_test(tensors_are_replaced_and_dropped_by_name_and_may_have_their_own_rate),
        scratch_test(a_record_is_of_the_time_of_its_report_and_destroying_writes_it),
        cmocka_unit_test(each_of_many_tensors_gets_its_own_figures),
        cmocka_unit_test(values_that_are_not_finite_are_counted_and_spoil_the_score),
        cmocka_unit_test(trimming_counts_from_the_record_before),
        cmocka_unit_test(each_recorder_is_a_run_of_its_own),
        scratch_test(bad_settings_are_refused_with_their_cause),
        cmocka_unit_test(a_bad_call_is_refused_and_the_recorder_goes_on),
    };
    return cmocka_run_group_tests(tests, open_spied_context, close_test_context);
}
