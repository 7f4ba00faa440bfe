#include "support/check.h"

#include "base/file.h"

static char current_case[256];

void describe_case(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(current_case, sizeof current_case, format, args);
    va_end(args);
}

void test_fail_at(const char *file, int line, const char *format, ...)
{
    char message[KN_MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    print_error("%s%s%s\n", current_case, *current_case ? ": " : "", message);
    *current_case = 0;
    _fail(file, line);
    abort();
}

void test_check_failure(kiln_status got, kiln_status expected, const char *words, const char *file, int line)
{
    if (got != expected || !strstr(kiln_last_error(), words))
        test_fail_at(file, line, "expected %s with \"%s\", but got %s with \"%s\"", kiln_status_name(expected), words,
                     kiln_status_name(got), got == KILN_OK ? "" : kiln_last_error());
}

void skip_because(const char *reason)
{
    print_message("skipped: %s\n", reason);
    skip();
    abort();
}

void *test_alloc(size_t count, size_t size)
{
    void *memory = kn_allocate(count, size);
    require(memory, "out of memory");
    return memory;
}

/* SplitMix64. */
uint64_t rng_next(rng *random)
{
    uint64_t mixed = random->state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

int64_t rng_between(rng *random, int64_t least, int64_t most)
{
    return least + (int64_t)(rng_next(random) % (uint64_t)(most - least + 1));
}

double rng_uniform(rng *random, double least, double most)
{
    return least + (most - least) * (double)(rng_next(random) >> 11) * 0x1p-53;
}

static char scratch_dir[KN_PATH_BYTES];
static char *earlier_dir;

int enter_scratch_dir(void **state)
{
    (void)state;
    if (kn_dir_create_temporary(scratch_dir, sizeof scratch_dir) != 0)
        return -1;
    earlier_dir = current_dir();
    change_dir(scratch_dir);
    return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool remove_entry(void *dir, const char *name)
{
    char *path = kn_format("%s/%s", (const char *)dir, name);
    if (path && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && kn_file_remove(path) != 0) {
        kn_dir_visit(path, remove_entry, path);
        kn_dir_remove(path);
    }
    free(path);
    return true;
}

int leave_scratch_dir(void **state)
{
    (void)state;
    change_dir(earlier_dir);
    free(earlier_dir);
    kn_dir_visit(scratch_dir, remove_entry, scratch_dir);
    return kn_dir_remove(scratch_dir);
}

void keep_warning(void *kept, kiln_log_level level, const char *message)
{
    if (level == KILN_LOG_WARN)
        snprintf(kept, KN_MESSAGE_BYTES, "%s", message);
}

void write_text(const char *path, const char *text)
{
    assert_ok(kn_save_file(path, &(kn_span){text, strlen(text)}, 1));
}

kn_bytes bytes_of(const void *data, size_t size)
{
    kn_bytes bytes = {0};
    kn_bytes_append(&bytes, data, size);
    assert_ok(kn_bytes_status(&bytes));
    return bytes;
}

size_t join_tests(struct CMUnitTest *all, size_t capacity, const test_list *lists, size_t list_count)
{
    size_t count = 0;
    for (size_t i = 0; i < list_count; count += lists[i++].count) {
        require(count + lists[i].count <= capacity, "there is room for only %zu tests", capacity);
        memcpy(all + count, lists[i].tests, lists[i].count * sizeof *all);
    }
    return count;
}
