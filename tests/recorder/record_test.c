/* The log as a file: cut off, damaged, shared and full. cli/test_log.py checks its bytes against the schema. */
#include "support/check.h"

#include "base/file.h"
#include "recorder/record_log.h"
#include "recorder/recorder.h"

#ifndef _WIN32
#include <signal.h>
#include <sys/resource.h>
#endif

#define LOG "run/" KILN_RECORDER_LOG

enum {
    RECORDS = 3,
    LATER = 7, /* the iteration of a record that is added afterwards */
    MASK_AT = 24
};

static kiln_record record_of(int32_t iteration)
{
    static const uint32_t counts[] = {1, 2};
    static const kiln_record_entry entry = {"KREC", {[1] = {1, 2, 3, 4, 5, counts, 2}}, KILN_FIELDS_OF_ROLE(1), NAN};
    return (kiln_record){.run_id = "run",
                         .iteration = iteration,
                         .fields = KILN_FIELD_SCORE,
                         .score = 0.5,
                         .entries = &entry,
                         .parameter_count = 1};
}

static kiln_status write_record(kn_record_files *files, int32_t iteration)
{
    kn_decoded_record copy = {0};
    kiln_record record = record_of(iteration);
    kiln_status status = kn_record_files_write(files, &copy, &record);
    kn_record_release(&copy);
    return status;
}

/* Gives the log's size. */
static size_t append(int32_t iteration)
{
    kn_record_files files = {0};
    assert_ok(kn_record_files_open(&files, "run", KILN_RECORD_TO_LOG));
    if (iteration >= 0)
        assert_ok(write_record(&files, iteration));
    size_t size = (size_t)files.log.size;
    kn_record_files_close(&files);
    return size;
}

/* `ends` gets the end of the header, and of each record. */
static kn_bytes make_log(size_t ends[RECORDS + 1])
{
    for (int32_t i = 0; i <= RECORDS; i++)
        ends[i] = append(i - 1);
    kn_bytes log = {0};
    assert_ok(kn_load_file(&log, LOG));
    return log;
}

static void replace_log(const char *bytes, size_t size)
{
    FILE *file = fopen(LOG, "wb");
    require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0, "cannot write the log");
}

/* Reads to the end, and gives a mask with a bit for each iteration. */
static unsigned read_on(kiln_record_reader *reader)
{
    for (unsigned iterations = 0;;) {
        const kiln_record *record = NULL;
        assert_ok(kiln_record_reader_next(reader, &record));
        if (!record)
            return iterations;
        require(record->score == 0.5 && record->entries[0].of[1].counts[1] == 2, "a record has changed");
        iterations |= 1U << record->iteration;
    }
}

static void expect_log(unsigned iterations, const char *warning)
{
    kiln_record_reader *reader = NULL;
    assert_ok(kiln_record_reader_open(&reader, LOG));
    unsigned found = read_on(reader);
    const char *given = kiln_record_reader_warning(reader);
    require(found == iterations, "the iterations are 0x%x, not 0x%x", found, iterations);
    require(warning ? given && strstr(given, warning) : !given, "the warning is: %s", given ? given : "none");
    kiln_record_reader_close(&reader);
}

static void a_log_cut_at_any_byte_gives_its_whole_records_and_takes_more(void **state)
{
    (void)state;
    size_t ends[RECORDS + 1];
    kn_bytes log = make_log(ends);
    size_t whole = 0;
    for (size_t size = 0; size <= log.size; size++) {
        describe_case("cut at %zu", size);
        whole += size == ends[whole + 1];
        replace_log(log.data, size);
        expect_log((1U << whole) - 1, size == ends[whole] ? NULL : "cut off within");
        append(LATER);
        expect_log(((1U << whole) - 1) | 1U << LATER, NULL);
    }
    free(log.data);
}

static void damage_to_any_byte_of_a_record_costs_that_record_alone(void **state)
{
    (void)state;
    size_t ends[RECORDS + 1];
    kn_bytes log = make_log(ends);
    for (size_t hit = 0; hit < RECORDS; hit++) {
        for (size_t at = ends[hit]; at < ends[hit + 1]; at++) {
            describe_case("byte %zu", at);
            unsigned char *byte = (unsigned char *)log.data + at;
            *byte ^= (unsigned char)(1U << at % 8);
            replace_log(log.data, log.size);
            *byte ^= (unsigned char)(1U << at % 8);
            unsigned others = ((1U << RECORDS) - 1) ^ 1U << hit;
            expect_log(others, "damaged bytes");
            append(LATER);
            expect_log(others | 1U << LATER, "damaged bytes");
        }
    }
    free(log.data);
}

/* With enough gone, the first record's length reaches past the end of the log. */
static void bytes_missing_from_a_record_cost_no_later_one(void **state)
{
    (void)state;
    size_t ends[RECORDS + 1];
    kn_bytes log = make_log(ends);
    static const char item[4000];
    kiln_record large = record_of(0);
    large.metadata = &(kiln_metadata){item, sizeof item};
    large.metadata_count = 1;
    for (size_t missing = 1; missing < sizeof item; missing += 111) {
        kn_bytes copy = bytes_of(log.data, ends[0]);
        assert_ok(kn_log_encode_frame(&copy, (kn_span[2]){{0}}, &large));
        copy.size -= missing;
        kn_bytes_append(&copy, log.data + ends[1], log.size - ends[1]);
        replace_log(copy.data, copy.size);
        append(LATER);
        expect_log(1 << 1 | 1 << 2 | 1 << LATER, "damaged bytes");
        free(copy.data);
    }
    free(log.data);
}

static void a_log_has_one_writer_and_a_reader_can_follow_it(void **state)
{
    (void)state;
    kn_record_files first = {0};
    kn_record_files second = {0};
    kiln_record_reader *reader = NULL;
    assert_ok(kn_record_files_open(&first, "run", KILN_RECORD_TO_LOG));
    assert_fails(kn_record_files_open(&second, "run", KILN_RECORD_TO_LOG), KILN_ERR_IO, "something else is writing");
    kn_record_files_close(&second);
    assert_ok(kiln_record_reader_open(&reader, LOG));
    for (int32_t i = 0; i < RECORDS; i++) {
        assert_int_equal(read_on(reader), 0);
        assert_ok(write_record(&first, i));
        assert_int_equal(read_on(reader), 1U << i);
    }
    assert_null(kiln_record_reader_warning(reader));
    kiln_record_reader_close(&reader);
    kn_record_files_close(&first);
}

static void a_full_disk_is_an_error_and_earlier_records_stay(void **state)
{
    (void)state;
#ifdef _WIN32
    skip_because("Windows has no limit on a process's files");
#else
    kn_record_files files = {0};
    assert_ok(kn_record_files_open(&files, "run", KILN_RECORD_TO_LOG | KILN_RECORD_TO_TENSORBOARD));
    assert_ok(write_record(&files, 0));
    const kn_record_files before = files;
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){files.log.size + 100, limit.rlim_max}), 0);
    kiln_status status = write_record(&files, 1);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_fails(status, KILN_ERR_IO, "cannot write " LOG);
    kn_file_facts events;
    assert_int_equal(kn_file_describe(files.events.path, &events), 0);
    assert_int_equal(events.size, before.events.size);
    expect_log(1, NULL);
    assert_ok(write_record(&files, 2));
    expect_log(1 | 1 << 2, NULL);
    kn_record_files_close(&files);
#endif
}

static void the_groups_count_where_deeplearning4j_leaves_bits_clear(void **state)
{
    (void)state;
    kiln_record record = record_of(0);
    kn_bytes message = {0};
    kn_record_encode_message(&message, &record);
    const uint32_t fields = KILN_FIELD_SCORE | KILN_FIELDS_OF_ROLE(KILN_ROLE_GRADIENTS);
    assert_int_equal(kn_load_little(message.data + MASK_AT, 4), fields);
    kn_store_little(message.data + MASK_AT, 4, fields & ~UINT32_C(0xF020));
    kn_decoded_record decoded = {0};
    assert_ok(kn_record_decode(&decoded, (kn_span){message.data, message.size}, (kn_span){0}));
    assert_int_equal(decoded.record.fields, fields);
    for (size_t size = 0; size < message.size; size++)
        assert_fails(kn_record_decode(&decoded, (kn_span){message.data, size}, (kn_span){0}), KILN_ERR_BAD_FORMAT,
                     "the record ends too soon");
    kn_record_release(&decoded);
    free(message.data);
}

/* RFC 3720, B.4. */
static void the_checksum_is_crc32c(void **state)
{
    (void)state;
    unsigned char bytes[32] = {0};
    assert_int_equal(kn_crc32c(bytes, sizeof bytes), 0x8A9136AA);
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)i;
    assert_int_equal(kn_crc32c(bytes, sizeof bytes), 0x46DD794E);
}

static void keep_path(void *kept, const char *path)
{
    kn_bytes_print(kept, "%s;", path);
}

static kiln_status export_run(kn_bytes *paths, const char *run_id)
{
    const kiln_export_params params = {sizeof params, run_id, keep_path, paths};
    kiln_record_reader *reader = NULL;
    assert_ok(kiln_record_reader_open(&reader, LOG));
    kiln_status status = kiln_record_reader_export(reader, "a/board", &params);
    kiln_record_reader_close(&reader);
    return status;
}

static void an_export_reports_its_file_and_writes_none_without_records(void **state)
{
    (void)state;
    kn_bytes paths = {0};
    append(-1);
    assert_ok(export_run(&paths, NULL));
    append(0);
    assert_fails(export_run(&paths, "other"), KILN_ERR_INVALID_ARGUMENT, "has no run \"other\"");
    assert_int_not_equal(kn_file_describe("a", &(kn_file_facts){0}), 0);
    assert_ok(export_run(&paths, "run"));
    assert_string_equal(paths.data, "a/board/events.out.tfevents.kiln-export;");
    assert_int_equal(kn_file_describe("a/board/events.out.tfevents.kiln-export", &(kn_file_facts){0}), 0);
    free(paths.data);
}

static void an_update_ratio_needs_both_mean_magnitudes(void **state)
{
    (void)state;
    kiln_record_entry entry = {.fields = KILN_FIELD_MEAN_MAGNITUDE(KILN_ROLE_PARAMETERS)};
    entry.of[KILN_ROLE_PARAMETERS].mean_magnitude = 100;
    entry.of[KILN_ROLE_UPDATES].mean_magnitude = 0.1;
    assert_true(isnan(kiln_record_update_ratio(&entry)));
    entry.fields |= KILN_FIELD_MEAN_MAGNITUDE(KILN_ROLE_UPDATES);
    assert_near(kiln_record_update_ratio(&entry), -3, 1e-12);
}

static void only_kinds_of_memory_have_names(void **state)
{
    (void)state;
    assert_string_equal(kiln_memory_kind_name(KILN_MEMORY_DEVICE_LIMIT), "device_limit");
    assert_null(kiln_memory_kind_name((kiln_memory_kind)(KILN_MEMORY_DEVICE_LIMIT + 1)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_log_cut_at_any_byte_gives_its_whole_records_and_takes_more),
        scratch_test(damage_to_any_byte_of_a_record_costs_that_record_alone),
        scratch_test(bytes_missing_from_a_record_cost_no_later_one),
        scratch_test(a_log_has_one_writer_and_a_reader_can_follow_it),
        scratch_test(a_full_disk_is_an_error_and_earlier_records_stay),
        cmocka_unit_test(the_groups_count_where_deeplearning4j_leaves_bits_clear),
        cmocka_unit_test(the_checksum_is_crc32c),
        scratch_test(an_export_reports_its_file_and_writes_none_without_records),
        cmocka_unit_test(an_update_ratio_needs_both_mean_magnitudes),
        cmocka_unit_test(only_kinds_of_memory_have_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
