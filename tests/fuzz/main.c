/* KILN_FUZZ_TARGET names the target; without it, the program lists them. Seeds go to the folder KILN_FUZZ_SEEDS. */
#include "fuzz.h"

#include "base/file.h"

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const fuzz_target *const targets[] = {
    &fuzz_build_log, &fuzz_bundle,      &fuzz_cl_program,   &fuzz_cl_source,    &fuzz_driver,  &fuzz_entry,
    &fuzz_fields,    &fuzz_libsvm_data, &fuzz_libsvm_model, &fuzz_libsvm_range, &fuzz_npy,     &fuzz_number,
    &fuzz_ranking,   &fuzz_record,      &fuzz_record_log,   &fuzz_sheet,        &fuzz_verdict, NULL};

static const fuzz_target *chosen;

void fuzz_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: expected %s; the last message was: %s\n", file, line, condition, kiln_last_error());
    abort();
}

bool was_taken(kiln_status status, const char *name)
{
    if (status == KILN_OK)
        return true;
    expect(status == KILN_ERR_BAD_FORMAT || status == KILN_ERR_UNSUPPORTED);
    expect(strstr(kiln_last_error(), name));
    return false;
}

kn_bytes exact_copy(const void *bytes, size_t size)
{
    kn_bytes copy = {kn_allocate(size + 1, 1), size, size + 1, false};
    expect(copy.data);
    if (size > 0)
        memcpy(copy.data, bytes, size);
    return copy;
}

bool same_bytes(const kn_bytes *a, const kn_bytes *b)
{
    return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

void pick_text(kn_bytes *seed, const char *const *texts, size_t index)
{
    if (texts[index])
        kn_bytes_print(seed, "%s", texts[index]);
}

static bool run(const void *bytes, size_t size)
{
    kn_bytes input = exact_copy(bytes, size);
    kn_set_error("none");
    bool taken = chosen->run(&input);
    free(input.data);
    return taken;
}

static void save_seeds(const char *dir)
{
    for (size_t index = 0;; index++) {
        kn_bytes seed = {0};
        chosen->make_seed(&seed, index);
        if (!seed.data)
            return;
        expect(run(seed.data, seed.size));
        char *path = kn_format("%s/seed-%zu", dir, index);
        expect(path && kn_save_text(path, &seed) == KILN_OK);
        free(path);
    }
}

int LLVMFuzzerInitialize(int *count, char ***arguments) /* NOLINT(readability-non-const-parameter): libFuzzer's */
{
    (void)count;
    (void)arguments;
    const char *name = kn_env("KILN_FUZZ_TARGET");
    for (size_t i = 0; targets[i]; i++) {
        if (!name)
            puts(targets[i]->name);
        else if (strcmp(name, targets[i]->name) == 0)
            chosen = targets[i];
    }
    if (name && !chosen)
        fprintf(stderr, "there is no target named %s\n", name);
    if (!chosen)
        exit(name ? 2 : 0);
    if (kn_env("KILN_FUZZ_SEEDS"))
        save_seeds(kn_env("KILN_FUZZ_SEEDS"));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    run(bytes, size);
    return 0;
}
