/* Storing and looking up the finder's choices. */
#include "support/planted.h"
#include "support/programs.h"

#include "base/file.h"
#include "runtime/core/context.h"
#include "runtime/tune/choices.h"

enum {
    THREADS = 4
};

static const kiln_source first_text = {"a.cl", "#line 1 \"here/a.cl\"\n1", 21};
static const kiln_source *const first_source = &first_text;
static char warning[KN_MESSAGE_BYTES];
static int warnings;

static void count_warning(void *user, kiln_log_level level, const char *message)
{
    (void)user;
    if (level == KILN_LOG_WARN) {
        snprintf(warning, sizeof warning, "%s", message);
        warnings++;
    }
}

/* Makes the context forget its choices, as if it were in a new process. */
static void forget(kiln_context *context)
{
    kn_choices_destroy(&context->choices);
    assert_ok(kn_choices_create(&context->choices));
    warnings = 0;
    *warning = '\0';
}

/* The state folder is changed after opening, since a new one would have the device probed again. NULL means "off". */
static kiln_context *open_in(const char *state_dir, const char *bundle_path)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.log = count_warning;
    params.bundle_path = bundle_path;
    kiln_context *context = NULL;
    assert_ok(kiln_open(&context, &params));
    free(context->isolation.state_dir);
    context->isolation.state_dir = state_dir ? kn_format("%s", state_dir) : NULL;
    warnings = 0;
    return context;
}

static void search(kiln_context *context, planted *plants, size_t count, const kiln_find_params *params)
{
    kiln_find_key key = planted_key("3x4", &first_source);
    kiln_findings *findings = NULL;
    assert_ok(find_planted(context, &findings, &key, plants, count, params));
    kiln_findings_destroy(&findings);
}

static void store(kiln_context *context, const char *name)
{
    search(context, &(planted){.name = name}, 1, NULL);
}

static const char *choice_for(kiln_context *context, kiln_find_key key, const kiln_choice_params *params)
{
    static char name[KILN_CANDIDATE_NAME_BYTES];
    assert_ok(kiln_choice_get(context, name, &key, params));
    return name;
}

static const char *choice(kiln_context *context)
{
    return choice_for(context, planted_key("3x4", &first_source), NULL);
}

typedef struct listing {
    char last[KN_PATH_BYTES];
    int count;
} listing;

static bool note_file(void *user, const char *name)
{
    listing *files = user;
    if (strstr(name, ".choice")) {
        snprintf(files->last, sizeof files->last, "state/%s", name);
        files->count++;
    }
    return true;
}

static listing stored_files(void)
{
    listing files = {"", 0};
    assert_int_equal(kn_dir_visit("state", note_file, &files), 0);
    return files;
}

static void a_later_context_has_the_choice_without_a_search(void **state)
{
    (void)state;
    kiln_context *context = open_in("state", NULL);
    assert_string_equal(choice(context), "");
    planted plants[] = {{"usual", .seconds = SLOW}, {"cheat", .fault = IS_WRONG}, {.name = "quick"}};
    search(context, plants, 3, NULL);
    assert_string_equal(choice(context), "quick");
    assert_int_equal(counters_of(context).searches, 1);
    kiln_close(&context);

    context = open_in("state", NULL);
    assert_string_equal(choice(context), "quick");
    assert_string_equal(choice_for(context, planted_key("3x5", &first_source), NULL), "");
    assert_int_equal(counters_of(context).searches, 0);
    /* The context does not read the disk again either. */
    assert_int_equal(kn_file_remove(stored_files().last), 0);
    assert_string_equal(choice(context), "quick");
    assert_int_equal(warnings, 0);
    kiln_close(&context);
}

static void another_driver_or_family_has_no_choice(void **state)
{
    (void)state;
    kiln_context *context = open_in("state", NULL);
    store(context, "quick");
    context->device.identity.bytes[0] ^= 1;
    assert_string_equal(choice(context), "");
    context->device.identity.bytes[0] ^= 1;
    assert_string_equal(choice(context), "quick");
    context->hints.family = context->hints.family == KILN_FAMILY_CPU ? KILN_FAMILY_GPU : KILN_FAMILY_CPU;
    assert_string_equal(choice(context), "");
    kiln_close(&context);
}

static void a_choice_for_other_kernels_is_stale(void **state)
{
    (void)state;
    kiln_context *context = open_in("state", NULL);
    store(context, "quick");
    char text[] = "#line 1 \"there/a.cl\"\n1";
    const kiln_source moved = {"b.cl", text, sizeof text - 1};
    const kiln_source *const source = &moved;
    kiln_find_key key = planted_key("3x4", &source);
    assert_string_equal(choice_for(context, key, NULL), "quick");
    text[sizeof text - 2] = '2';
    assert_string_equal(choice_for(context, key, NULL), "");
    key.static_sources = true;
    assert_string_equal(choice_for(context, key, NULL), "");
    assert_int_equal(warnings, 1);
    assert_non_null(strstr(warning, "planted 3x4 is passed over: it was made with other kernels"));
    key.sources = &first_source;
    assert_string_equal(choice_for(context, key, NULL), "quick");
    kiln_close(&context);
}

static void expect_ignored(kiln_context *context, const char *path, const void *bytes, size_t size, const char *words)
{
    assert_int_equal(kn_file_replace(path, &(kn_span){bytes, size}, 1, false), 0);
    forget(context);
    require(!*choice(context) && !*choice(context), "a damaged choice was used");
    require(warnings == 1 && strstr(warning, words), "%d warnings, and the last is: %s", warnings, warning);
}

static void every_cut_and_every_flipped_byte_is_ignored(void **state)
{
    (void)state;
    kiln_context *context = open_in("state", NULL);
    store(context, "quick");
    listing files = stored_files();
    kn_bytes good;
    assert_ok(kn_load_file(&good, files.last));
    assert_in_range(good.size, 100, 200);
    for (size_t at = 0; at < good.size; at++) {
        describe_case("byte %zu", at);
        expect_ignored(context, files.last, good.data, at, "damaged");
        ((unsigned char *)good.data)[at] ^= (unsigned char)(1 << at % 8);
        expect_ignored(context, files.last, good.data, good.size, at >= 8 && at < 12 ? "format version" : "damaged");
        ((unsigned char *)good.data)[at] ^= (unsigned char)(1 << at % 8);
    }
    describe_case("%s", "");
    char *huge = test_alloc(KN_MAX_RANKING_BYTES + 1, 1);
    expect_ignored(context, files.last, huge, KN_MAX_RANKING_BYTES + 1, "cannot read");
    free(huge);

    kn_bytes foreign = {0};
    assert_ok(
        kn_ranking_encode(&foreign, &(kn_ranking){.name = "a", .problem = "", .count = 1, .ranked = {{.name = "b"}}}));
    expect_ignored(context, files.last, foreign.data, foreign.size, "another problem");
    store(context, "again");
    forget(context);
    assert_string_equal(choice(context), "again");
    free(foreign.data);
    free(good.data);
    kiln_close(&context);
}

static bool refuse_lean(void *user, const char *name)
{
    (void)user;
    return strcmp(name, "lean") != 0;
}

static void a_lookup_gets_the_best_that_meets_its_own_limits(void **state)
{
    (void)state;
    kiln_context *context = open_in(NULL, NULL);
    kiln_find_key key = planted_key("3x4", &first_source);
    kn_ranking ranking = {.count = 7,
                          .ranked = {{"clblast", 1, 0, KILN_MATH_FULL, true, true},
                                     {"half", 2, 0, KILN_MATH_HALF, true, false},
                                     {"relaxed", 3, 0, KILN_MATH_RELAXED, true, false},
                                     {"varying", 4, 100, KILN_MATH_FULL, false, false},
                                     {"greedy", 5, 100, KILN_MATH_FULL, true, false},
                                     {"lean", 6, 0, KILN_MATH_FULL, true, false},
                                     {"last", 7, 0, KILN_MATH_FULL, true, false}}};
    assert_ok(kn_choices_store(context, &ranking, &key));
    static const struct {
        uint64_t workspace_bytes;
        unsigned requirements;
        const char *name;
    } cases[] = {{100, KILN_FIND_ALLOW_HALF, "half"},
                 {100, KILN_FIND_ALLOW_RELAXED, "relaxed"},
                 {100, 0, "varying"},
                 {100, KILN_FIND_DETERMINISTIC, "greedy"},
                 {99, 0, "lean"}};
    kiln_choice_params params = KILN_CHOICE_PARAMS_INIT;
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        params.workspace_limit = cases[i].workspace_bytes;
        params.requirements = cases[i].requirements;
        assert_string_equal(choice_for(context, key, &params), cases[i].name);
    }
    params.accept = refuse_lean;
    assert_string_equal(choice_for(context, key, &params), "last");
    kiln_close(&context);
}

static void a_narrower_search_keeps_what_it_did_not_try(void **state)
{
    (void)state;
    kiln_context *context = open_in(NULL, NULL);
    planted plants[] = {{"usual", .seconds = SLOW}, {"greedy", .workspace_bytes = 100}};
    kiln_find_params params = KILN_FIND_PARAMS_INIT;
    params.store = false;
    search(context, plants, 2, &params);
    assert_string_equal(choice(context), "");
    search(context, plants, 2, NULL);
    params.store = true;
    params.workspace_limit = 0;
    search(context, plants, 2, &params);
    assert_string_equal(choice(context), "greedy");
    plants[1].fault = GOES_WRONG;
    search(context, plants, 2, NULL);
    assert_string_equal(choice(context), "usual");
    kiln_close(&context);
}

static void times_of_another_size_count_only_in_proportion(void **state)
{
    (void)state;
    static const struct {
        kn_ranked earlier[2];
        const char *choice;
    } cases[] = {
        {{{.name = "usual", .nanoseconds = 10}, {.name = "greedy", .nanoseconds = 50}}, "usual"},
        {{{.name = "greedy", .nanoseconds = 1000000000000}, {.name = "usual", .nanoseconds = 5000000000000}}, "greedy"},
        {{{.name = "greedy", .nanoseconds = 10}, {.name = "gone", .nanoseconds = 50}}, "usual"}};
    kiln_context *context = open_in(NULL, NULL);
    kiln_find_key key = planted_key("3x4", &first_source);
    kiln_find_params params = KILN_FIND_PARAMS_INIT;
    params.workspace_limit = 0;
    for (size_t i = 0; i < KN_COUNT_OF(cases); i++) {
        kn_ranking ranking = {.count = 2, .ranked = {cases[i].earlier[0], cases[i].earlier[1]}};
        assert_ok(kn_choices_store(context, &ranking, &key));
        search(context, (planted[]){{.name = "usual"}, {"greedy", .workspace_bytes = 100}}, 2, &params);
        assert_string_equal(choice(context), cases[i].choice);
    }
    kiln_close(&context);
}

static void choices_travel_in_a_bundle_and_a_local_one_wins(void **state)
{
    (void)state;
    kiln_context *context = open_in("maker", NULL);
    store(context, "shipped");
    context->device.identity.bytes[0] ^= 1;
    store(context, "foreign");
    context->device.identity.bytes[0] ^= 1;
    forget(context);
    kiln_bundle *bundle = NULL;
    assert_ok(kiln_bundle_create(&bundle));
    assert_ok(kiln_bundle_add_choices(bundle, context));
    assert_int_equal(kiln_bundle_count(bundle), 1);
    const kiln_bundle_item *item = kiln_bundle_at(bundle, 0);
    assert_true(!strcmp(item->kind, "choice") && !strcmp(item->name, "planted") && !strcmp(item->options, "3x4"));
    assert_ok(kiln_bundle_save(bundle, "app.kiln"));
    kiln_close(&context);

    context = open_in("state", "app.kiln");
    assert_string_equal(choice(context), "shipped");
    store(context, "local");
    assert_string_equal(choice(context), "local");
    forget(context);
    assert_ok(kiln_context_use_bundle(context, bundle));
    assert_string_equal(choice(context), "local");

    write_text(stored_files().last, "damaged");
    forget(context);
    assert_ok(kiln_context_use_bundle(context, bundle));
    assert_string_equal(choice(context), "shipped");
    kiln_bundle_destroy(&bundle);
    kiln_close(&context);
}

static void a_folder_that_cannot_be_written_is_only_a_warning(void **state)
{
    (void)state;
    write_text("file", "");
    kiln_context *context = open_in("file/state", NULL);
    store(context, "quick");
    assert_non_null(strstr(warning, "only until the device is closed"));
    assert_string_equal(choice(context), "quick");
    kiln_close(&context);
}

static void the_oldest_choices_make_room_and_other_files_stay(void **state)
{
    (void)state;
    kiln_context *context = open_in("state", NULL);
    assert_int_equal(kn_dir_create("state"), 0);
    enum {
        BYTES = 200 << 10
    };
    char *filler = test_alloc(BYTES, 1);
    const char *paths[] = {
        "state/00000000000000000000000000000000.verdict", "state/00000000000000000000000000000001.choice",
        "state/00000000000000000000000000000002.choice", "state/00000000000000000000000000000003.choice"};
    for (int i = 0; i < 4; i++) {
        assert_int_equal(kn_file_replace(paths[i], &(kn_span){filler, BYTES}, 1, false), 0);
        backdate(paths[i], 1000000000 + i);
    }
    store(context, "quick");
    uint64_t size = 0;
    for (int i = 0; i < 4; i++)
        assert_int_equal(kn_file_size(paths[i], &size) == 0, i != 1);
    assert_int_equal(stored_files().count, 3);
    free(filler);
    kiln_close(&context);
}

typedef struct racer {
    kn_thread thread;
    kiln_context *context;
    char problem[8];
    bool right;
} racer;

/* Each thread has a problem of its own, and all compete for one more. */
static void *store_and_look_up(void *user)
{
    racer *self = user;
    self->right = true;
    for (int i = 0; i < 40; i++) {
        kiln_find_key key = planted_key(i % 2 ? self->problem : "shared", &first_source);
        key.static_sources = true;
        kn_ranking ranking = {.count = 1};
        char name[KILN_CANDIDATE_NAME_BYTES];
        snprintf(ranking.ranked[0].name, sizeof name, "%s", key.problem);
        self->right &= kn_choices_store(self->context, &ranking, &key) == KILN_OK &&
                       kiln_choice_get(self->context, name, &key, NULL) == KILN_OK && strcmp(name, key.problem) == 0;
    }
    return NULL;
}

static void threads_and_contexts_share_a_folder_and_lose_nothing(void **state)
{
    (void)state;
    kiln_context *contexts[] = {open_in("state", NULL), open_in("state", NULL)};
    /* Windows may refuse one of two renames onto a name, and the warning would be written from two threads. */
    contexts[0]->logger.callback = contexts[1]->logger.callback = NULL;
    racer racers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        racers[i] = (racer){.context = contexts[i % 2], .problem = {(char)('a' + i)}};
        assert_int_equal(kn_thread_start(&racers[i].thread, store_and_look_up, &racers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        kn_thread_join(racers[i].thread);
    forget(contexts[0]);
    for (int i = 0; i < THREADS; i++) {
        assert_true(racers[i].right);
        assert_string_equal(choice_for(contexts[0], planted_key(racers[i].problem, &first_source), NULL),
                            racers[i].problem);
    }
    assert_string_equal(choice_for(contexts[0], planted_key("shared", &first_source), NULL), "shared");
    assert_int_equal(stored_files().count, THREADS + 1);
    kiln_close(&contexts[0]);
    kiln_close(&contexts[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_later_context_has_the_choice_without_a_search),
        scratch_test(another_driver_or_family_has_no_choice),
        scratch_test(a_choice_for_other_kernels_is_stale),
        scratch_test(every_cut_and_every_flipped_byte_is_ignored),
        scratch_test(a_lookup_gets_the_best_that_meets_its_own_limits),
        scratch_test(a_narrower_search_keeps_what_it_did_not_try),
        scratch_test(times_of_another_size_count_only_in_proportion),
        scratch_test(choices_travel_in_a_bundle_and_a_local_one_wins),
        scratch_test(a_folder_that_cannot_be_written_is_only_a_warning),
        scratch_test(the_oldest_choices_make_room_and_other_files_stay),
        scratch_test(threads_and_contexts_share_a_folder_and_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
