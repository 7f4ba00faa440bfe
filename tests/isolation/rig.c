#include "rig.h"

#include "base/file.h"
#include "fake_driver/fake_driver.h"
#include "runtime/core/context.h"
#include "runtime/proxy/objects.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void set_folder(const char *variable, const char *name)
{
    char *here = current_dir();
    char *path = kn_format("%s/%s", here, name);
    require(path && kn_dir_create(path) == 0, "cannot make %s", name);
    kn_env_set(variable, path);
    free(path);
    free(here);
}

static void forget_verdicts(void)
{
    static unsigned count;
    char name[32];
    snprintf(name, sizeof name, "state-%u", count++);
    set_folder("KILN_STATE_DIR", name);
}

static bool has_pocl(void)
{
    return access("/etc/OpenCL/vendors/pocl.icd", R_OK) == 0;
}

int set_up_rig(void **state)
{
    if (enter_scratch_dir(state) != 0)
        return -1;
    let_children_crash();
    unsetenv("KILN_ISOLATION");
    if (!kn_env("OCL_ICD_VENDORS") && has_pocl())
        kn_env_set("OCL_ICD_VENDORS", "pocl.icd");
    set_folder("KILN_CACHE_DIR", "cache");
    forget_verdicts();
    return 0;
}

static void use_fake_driver(void)
{
    if (!has_pocl())
        skip_because("the fake driver needs PoCL");
    set_folder("OCL_ICD_VENDORS", "vendors");
    if (access("vendors/fake.icd", R_OK) == 0)
        return;
    write_text("vendors/fake.icd", kn_env("KILN_FAKE_DRIVER"));
    write_text("vendors/pocl.icd", FAKE_POCL);
}

int remove_faults(void **state)
{
    (void)state;
    unsetenv("FAKE_ENDING");
    unsetenv("FAKE_FAULTS");
    return 0;
}

void start_with_a_sound_fake(void)
{
    static bool is_cached;
    use_fake_driver();
    remove_faults(NULL);
    forget_verdicts();
    kiln_context *context = open_fake();
    close_isolated(&context);
    if (!is_cached)
        warm_cache();
    is_cached = true;
}

bool is_fake(const kiln_context *context)
{
    return strcmp(kiln_context_device(context)->platform, "Fake") == 0;
}

kiln_context *open_fake(void)
{
    kiln_context *context = open_isolated(NULL);
    require(is_fake(context), "the fake driver was left out");
    return context;
}

void use_own_pocl_cache(void)
{
    set_folder("POCL_CACHE_DIR", "pocl");
}

kiln_context *open_isolated(const kiln_open_params *params)
{
    kiln_context *context = NULL;
    assert_ok(kiln_open(&context, params));
    require(kiln_context_device(context)->is_isolated, "%s is not isolated", kiln_context_device(context)->name);
    if (kiln_context_device(context)->kind == KILN_DEVICE_CPU)
        return context;
    kiln_close(&context);
    skip_because("only a driver for a CPU is safe to crash and hang");
}

pid_t process_of(const kiln_context *context)
{
    return (pid_t)kn_resident_process(context->device.proxy->channel.child);
}

void close_isolated(kiln_context **context)
{
    pid_t process = process_of(*context);
    kiln_close(context);
    require(waitpid(process, NULL, WNOHANG) < 0 && errno == ECHILD, "the driver's process was left behind");
}

void warm_cache(void)
{
    kiln_context *context = open_isolated(NULL);
    assert_computes(context);
    assert_ok(run_bad(context, &(int32_t){0}, "stray", 0, 0));
    assert_ok(run_bad(context, &(int32_t){0}, "endless", 0, 0));
    assert_ok(kiln_context_flush_cache(context));
    close_and_wait_for_helpers(&context);
}

pid_t start_copy(void (*run)(void))
{
    fflush(NULL);
    pid_t copy = fork();
    require(copy >= 0, "cannot fork");
    if (copy > 0)
        return copy;
    /* cmocka's handlers would carry on with the next test. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS};
    for (size_t i = 0; i < KN_COUNT_OF(faults); i++)
        signal(faults[i], SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    kn_env_set("CMOCKA_TEST_ABORT", "1");
    run();
    _exit(EXIT_SUCCESS);
}

void assert_copy_succeeds(pid_t copy)
{
    int status = -1;
    require(waitpid(copy, &status, 0) == copy && status == 0, "the copy ended with the status 0x%x", (unsigned)status);
}

const char *process_file(pid_t process, const char *name)
{
    static char text[1 << 18];
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)process, name);
    FILE *file = fopen(path, "r");
    text[file ? fread(text, 1, sizeof text - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    return text;
}

bool has_ended(pid_t process)
{
    const char *status = process_file(process, "status");
    return !*status || strstr(status, "State:\tZ");
}

size_t list_segments(segment *segments, size_t capacity, pid_t creator)
{
    FILE *file = fopen("/proc/sysvipc/shm", "r");
    require(file, "cannot list the shared segments");
    size_t count = 0;
    /* A line starts with the key, the id, the mode, the size and the creator. */
    for (char line[512], *at = line; fgets(line, sizeof line, file); at = line) {
        strtol(at, &at, 10);
        segment found = {.id = (int)strtol(at, &at, 10)};
        found.mode = (unsigned)strtoul(at, &at, 8);
        found.bytes = strtoul(at, &at, 10);
        if (strtol(at, &at, 10) == creator && count++ < capacity)
            segments[count - 1] = found;
    }
    fclose(file);
    return count;
}

static bool count_entry(void *count, const char *name)
{
    *(size_t *)count += *name != '.';
    return true;
}

holdings count_holdings(void)
{
    holdings held = {.segments = list_segments(NULL, 0, getpid())};
    kn_dir_visit("/proc/self/fd", count_entry, &held.descriptors);
    kn_dir_visit("/proc/self/task", count_entry, &held.threads);
    return held;
}

/* A thread that has been joined is still listed for a moment. */
void assert_holdings(holdings expected)
{
    assert_int_equal(count_holdings().descriptors, expected.descriptors);
    await(count_holdings().threads <= expected.threads);
    await(count_holdings().segments == expected.segments);
}
