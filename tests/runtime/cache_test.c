/* The disk cache of compiled programs. */
#include "support/programs.h"

#include "base/file.h"
#include "runtime/core/context.h"
#include "runtime/program/cache.h"
#include "runtime/program/cache_entry.h"

/* The settings of one start of an application. */
typedef struct start {
    const char *dir;
    const char *options;
    bool own_store;
    bool other_driver;
    bool driver_refuses_binaries;
    kn_span compiler_output; /* If this is set, a stand-in compiler returns this binary at once. */

    int binaries_seen_by_driver;
    char warning[KN_MESSAGE_BYTES];
} start;

static const kn_cl *driver;
static start *current;

static cl_program CL_API_CALL spy_create_with_binary(cl_context handle, cl_uint count, const cl_device_id *devices,
                                                     const size_t *sizes, const unsigned char **binaries,
                                                     cl_int *statuses, cl_int *error)
{
    current->binaries_seen_by_driver++;
    if (!current->driver_refuses_binaries)
        return driver->clCreateProgramWithBinary(handle, count, devices, sizes, binaries, statuses, error);
    *error = CL_INVALID_BINARY;
    return NULL;
}

static cl_program CL_API_CALL compile_at_once(cl_context handle, cl_uint count, const char **texts,
                                              const size_t *lengths, cl_int *error)
{
    (void)count;
    (void)texts;
    (void)lengths;
    cl_device_id device = NULL;
    driver->clGetContextInfo(handle, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, NULL);
    const unsigned char *binary = current->compiler_output.bytes;
    return driver->clCreateProgramWithBinary(handle, 1, &device, &current->compiler_output.size, &binary, NULL, error);
}

static kn_bytes stored; /* An application's store, with room for one entry. */

static size_t load_stored(void *user, const char *key, void *entry, size_t capacity)
{
    assert_true(user == &stored && strlen(key) == KN_HASH_DIGITS);
    if (stored.size > 0 && stored.size <= capacity)
        memcpy(entry, stored.data, stored.size);
    return stored.size;
}

static void store(void *user, const char *key, const void *entry, size_t size)
{
    assert_true(user == &stored && strlen(key) == KN_HASH_DIGITS);
    free(stored.data);
    stored = bytes_of(entry, size);
}

static kiln_context *open_for(start *run)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.cache_dir = run->dir;
    /* The stand-in serves a thousand starts, which would each take a process. */
    params.isolation = run->compiler_output.size ? KILN_ISOLATION_OFF : KILN_ISOLATION_AUTO;
    params.log = keep_warning;
    params.log_user = run->warning;
    params.cache_load = run->own_store ? load_stored : NULL;
    params.cache_store = run->own_store ? store : NULL;
    params.cache_user = &stored;
    kiln_context *opened = NULL;
    assert_ok(kiln_open(&opened, &params));
    return opened;
}

static kn_cl spy_on(const kiln_context *opened, start *run)
{
    driver = opened->cl;
    current = run;
    kn_cl spy = *driver;
    spy.clCreateProgramWithBinary = spy_create_with_binary;
    if (run->compiler_output.size)
        spy.clCreateProgramWithSource = compile_at_once;
    return spy;
}

/* The answer must be right in any case. */
static bool compiles(start *run)
{
    kiln_context *opened = open_for(run);
    kn_cl spy = spy_on(opened, run);
    opened->cl = &spy;
    opened->device.identity.bytes[0] ^= run->other_driver;
    int32_t answer = 0;
    assert_ok(ask(kiln_default_queue(opened), &answer, answer_text, run->options));
    assert_int_equal(answer, run->options ? 7 : 42);
    kiln_counters counters = counters_of(opened);
    assert_int_equal(counters.programs_compiled + counters.programs_loaded, 1);
    close_and_wait_for_helpers(&opened);
    current = NULL;
    return counters.programs_compiled == 1;
}

static kiln_cache_report scan(kiln_cache_action action)
{
    kiln_cache_report *report = NULL;
    assert_ok(kiln_cache_scan(&report, "cache", action));
    kiln_cache_report copy = *report;
    kiln_cache_report_destroy(&report);
    return copy;
}

static bool note_entry(void *path, const char *name)
{
    if (strstr(name, ".program"))
        snprintf(path, FILENAME_MAX, "cache/%s", name);
    return true;
}

static void the_second_start_compiles_nothing(void **state)
{
    (void)state;
    assert_true(compiles(&(start){.dir = "new/parents/cache"}));
    assert_false(compiles(&(start){.dir = "new/parents/cache"}));
    assert_true(compiles(&(start){.dir = "off"}));
    assert_true(compiles(&(start){.dir = "off"}));
}

static void a_program_is_stored_without_a_close(void **state)
{
    (void)state;
    start run = {.dir = "cache"};
    kiln_context *opened = open_for(&run);
    int32_t answer = 0;
    assert_ok(ask(kiln_default_queue(opened), &answer, answer_text, NULL));
    /* An outline is much shorter than any binary. The test's own time limit ends a wait that is in vain. */
    while (scan(KILN_CACHE_COUNT).bytes < 1000)
        kn_sleep(0.05);
    assert_false(compiles(&run));
    close_and_wait_for_helpers(&opened);
}

static void options_and_drivers_have_entries_of_their_own(void **state)
{
    (void)state;
    for (int round = 0; round < 2; round++) {
        assert_true(compiles(&(start){.dir = "cache"}) == (round == 0));
        assert_true(compiles(&(start){.dir = "cache", .options = "-DANSWER=7"}) == (round == 0));
        assert_true(compiles(&(start){.dir = "cache", .other_driver = true}) == (round == 0));
    }
    assert_int_equal(scan(KILN_CACHE_VERIFY).entries, 3);
}

static void a_damaged_entry_is_recompiled_without_the_driver_seeing_it(void **state)
{
    (void)state;
    assert_true(compiles(&(start){.dir = "cache"}));
    char path[FILENAME_MAX] = "";
    assert_int_equal(kn_dir_visit("cache", note_entry, path), 0);
    for (int damage = 0; damage < 3; damage++) {
        kn_bytes file;
        assert_ok(kn_load_file(&file, path));
        file.data[file.size / 2] ^= 1;
        const size_t sizes[] = {file.size, file.size / 3, 0};
        assert_ok(kn_save_file(path, &(kn_span){file.data, sizes[damage]}, 1));
        free(file.data);
        assert_int_equal(scan(KILN_CACHE_VERIFY).damaged, 1);

        start run = {.dir = "cache"};
        assert_true(compiles(&run));
        assert_int_equal(run.binaries_seen_by_driver, 0);
        assert_non_null(strstr(run.warning, "damaged"));
        assert_false(compiles(&run));
    }
}

static void no_flipped_bit_cut_or_other_key_gets_past_the_check(void **state)
{
    (void)state;
    kn_entry entry = {.signatures = {"sig", 3}, .binary = {"a binary", 8}};
    kn_hash key = {{1, 2, 3}};
    entry.key = key;
    kn_bytes file = {0};
    assert_ok(kn_entry_encode(&file, &entry));
    for (size_t bit = 0; bit < 8 * file.size; bit++) {
        unsigned char *byte = (unsigned char *)file.data + bit / 8;
        *byte ^= (unsigned char)(1 << bit % 8);
        assert_fails(kn_entry_decode(&entry, &key, file.data, file.size), KILN_ERR_BAD_FORMAT, "the entry");
        *byte ^= (unsigned char)(1 << bit % 8);
        assert_fails(kn_entry_decode(&entry, &key, file.data, bit / 8), KILN_ERR_BAD_FORMAT, "damaged");
    }
    assert_fails(kn_entry_decode(&entry, &(kn_hash){{9}}, file.data, file.size), KILN_ERR_BAD_FORMAT,
                 "another program");
    assert_ok(kn_entry_decode(&entry, &key, file.data, file.size));
    assert_memory_equal(entry.binary.bytes, "a binary", entry.binary.size);
    assert_memory_equal(entry.signatures.bytes, "sig", 3);
    free(file.data);
}

static void a_refused_binary_or_an_unusable_folder_falls_back_to_source(void **state)
{
    (void)state;
    assert_true(compiles(&(start){.dir = "cache"}));
    start refused = {.dir = "cache", .driver_refuses_binaries = true};
    assert_true(compiles(&refused));
    assert_non_null(strstr(refused.warning, "CL_INVALID_BINARY"));
    write_text("file", "");
    start homeless = {.dir = "file/cache"};
    assert_true(compiles(&homeless));
    assert_non_null(strstr(homeless.warning, "is not cached: cannot create file/cache"));
}

static void an_applications_store_takes_the_place_of_the_folder_and_is_checked_too(void **state)
{
    (void)state;
    start run = {.dir = "cache", .own_store = true};
    assert_true(compiles(&run));
    assert_false(compiles(&run));
    assert_int_equal(scan(KILN_CACHE_COUNT).entries, 0);
    run.options = "-DANSWER=7";
    assert_true(compiles(&run));
    assert_non_null(strstr(run.warning, "another program"));
}

static void damage(rng *random, kn_bytes *entry)
{
    size_t at = (size_t)rng_between(random, 0, rng_next(random) % 2 ? 60 : (int64_t)entry->size - 1);
    int64_t how = rng_between(random, 0, 3);
    if (how == 0)
        entry->size = at;
    else if (how == 1)
        kn_bytes_append(entry, "more", 1 + at % 4);
    else
        entry->data[at] = (char)(entry->data[at] ^ rng_between(random, 1, 255));
    if (how == 3)
        memset(entry->data + at + 1, 0, KN_MIN(entry->size - at - 1, 4096));
}

/* Compiling a thousand times takes minutes, so after the first twenty the compiler is a stand-in. */
static void after_any_damage_the_answer_is_right_and_the_driver_has_seen_nothing(void **state)
{
    (void)state;
    start run = {.own_store = true};
    compiles(&run);
    kn_bytes whole = bytes_of(stored.data, stored.size);
    rng random = {1};
    kn_hash key;
    kn_entry parts;
    memcpy(key.bytes, whole.data + 24, KN_HASH_BYTES);
    assert_ok(kn_entry_decode(&parts, &key, whole.data, whole.size));
    /* The whole entry serves in process too. */
    assert_false(compiles(&(start){.own_store = true, .compiler_output = parts.binary}));
    run.binaries_seen_by_driver = 0;
    for (int i = 0; i < (kn_env("KILN_TEST_STRESS") ? 1000 : 20); i++) {
        if (i == 20)
            run.compiler_output = parts.binary;
        free(stored.data);
        stored = bytes_of(whole.data, whole.size);
        damage(&random, &stored);
        assert_true(compiles(&run));
    }
    assert_int_equal(run.binaries_seen_by_driver, 0);
    free(whole.data);
}

static void past_the_cap_the_entry_unused_for_longest_goes(void **state)
{
    (void)state;
    static const char abandoned[] = "cache/00000000000000000000000000000000.program.1-0.tmp";
    char dir[] = "cache";
    const kn_cache cache = {.dir = dir, .limit = 25};
    const kn_hash keys[] = {{{1}}, {{2}}, {{3}}};
    kn_bytes entry = bytes_of("0123456789", 10);
    kn_bytes loaded;
    assert_ok(kn_cache_store(&cache, &keys[0], &entry));
    assert_ok(kn_cache_store(&cache, &keys[1], &entry));
    write_text(abandoned, "x");
    backdate(abandoned, 1000);
    backdate("cache/01000000000000000000000000000000.program", 1000);
    backdate("cache/02000000000000000000000000000000.program", 2000);
    assert_ok(kn_cache_load(&cache, &loaded, &keys[0]));
    free(loaded.data);
    assert_ok(kn_cache_store(&cache, &keys[2], &entry));
    assert_fails(kn_cache_load(&cache, &loaded, &keys[1]), KILN_ERR_NOT_READY, "no entry");
    assert_int_equal(scan(KILN_CACHE_COUNT).bytes, 20);
    free(entry.data);
}

static void the_folder_is_private_and_one_that_others_can_write_is_not_used(void **state)
{
    (void)state;
    start run = {.dir = "cache"};
    assert_true(compiles(&run));
    assert_true(is_private("cache"));
    let_everyone_write("cache");
    assert_true(compiles(&run));
    assert_non_null(strstr(run.warning, "other users can write to cache"));
}

static void clearing_removes_only_kilns_files(void **state)
{
    (void)state;
    assert_int_equal(scan(KILN_CACHE_CLEAR).entries, 0);
    assert_true(compiles(&(start){.dir = "cache"}));
    write_text("cache/notes.program", "mine");
    write_text("cache/0123456789abcdef0123456789abcdef.program.77-0.tmp", "left by a killed writer");
    assert_int_equal(scan(KILN_CACHE_CLEAR).entries, 1);
    assert_int_equal(scan(KILN_CACHE_COUNT).bytes, 0);
    assert_int_equal(kn_file_remove("cache/notes.program"), 0);
}

static void no_driver_opens_a_file_that_a_hand_filled_source_names(void **state)
{
    (void)state;
    write_text("a.h", "#define ANSWER 7\n");
    kiln_context *opened = open_for(&(start){.dir = "cache"});
    kiln_queue *on = kiln_default_queue(opened);
    const char *const lines[][2] = {{"\n#define H \"a.h\"\n#include H\n", "test.cl:3:"},
                                    {"#include \"a.h\"\n", "Kiln lets no driver open a file"},
                                    {"#if __has_include(\"a.h\")\n#endif\n", "kiln_lets_no_driver_answer"},
                                    {"#if 0\n#include \"a.h\"\n#endif\n", NULL}};
    for (size_t i = 0; i < KN_COUNT_OF(lines); i++) {
        char *text = kn_format("%s%s", lines[i][0], answer_text);
        int32_t answer = 0;
        kiln_status status = ask(on, &answer, text, NULL);
        if (lines[i][1])
            assert_fails(status, KILN_ERR_BUILD_FAILED, lines[i][1]);
        assert_int_equal(answer, lines[i][1] ? 0 : 42);
        free(text);
    }
    kiln_source *source = NULL;
    assert_fails(kiln_source_create(&source, "b.cl", "#define H \"a.h\"\n#include H\n", NULL), KILN_ERR_BAD_FORMAT,
                 "\"a.h\" was not found");
    kiln_close(&opened);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_second_start_compiles_nothing),
        scratch_test(a_program_is_stored_without_a_close),
        scratch_test(options_and_drivers_have_entries_of_their_own),
        scratch_test(a_damaged_entry_is_recompiled_without_the_driver_seeing_it),
        cmocka_unit_test(no_flipped_bit_cut_or_other_key_gets_past_the_check),
        scratch_test(a_refused_binary_or_an_unusable_folder_falls_back_to_source),
        scratch_test(an_applications_store_takes_the_place_of_the_folder_and_is_checked_too),
        cmocka_unit_test(after_any_damage_the_answer_is_right_and_the_driver_has_seen_nothing),
        scratch_test(past_the_cap_the_entry_unused_for_longest_goes),
        scratch_test(the_folder_is_private_and_one_that_others_can_write_is_not_used),
        scratch_test(no_driver_opens_a_file_that_a_hand_filled_source_names),
        scratch_test(clearing_removes_only_kilns_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
