#include "console.h"
#include "input.h"

#include "base/file.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

enum {
    BAR_WIDTH = 40
};

static kn_mutex bar_lock = KN_MUTEX_INIT; /* A warning may come on one of Kiln's threads. */
static bool bar_showing;

static void erase_bar(void)
{
    if (bar_showing)
        fprintf(stderr, "\r%*s\r", BAR_WIDTH + 8, "");
    bar_showing = false;
}

bool cli_show_progress(void *unused, double done)
{
    (void)unused;
    kn_lock(&bar_lock);
    if (done >= 1) {
        erase_bar();
    } else if (kn_is_terminal(stderr)) {
        char bar[BAR_WIDTH + 1] = "";
        memset(bar, '#', (size_t)(done * BAR_WIDTH));
        fprintf(stderr, "\r[%-*s] %3d%%", BAR_WIDTH, bar, (int)(100 * done));
        bar_showing = true;
    }
    kn_unlock(&bar_lock);
    return true;
}

void cli_warn(const char *format, ...)
{
    kn_lock(&bar_lock);
    erase_bar();
    fputs("kiln: warning: ", stderr);
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
    kn_unlock(&bar_lock);
}

static void show_message(void *unused, kiln_log_level level, const char *message)
{
    (void)unused;
    if (level == KILN_LOG_WARN)
        cli_warn("%s", message);
    else if (strncmp(message, "compiling ", strlen("compiling ")) == 0 && kn_is_terminal(stderr))
        fprintf(stderr, "kiln: %s for this device\n", message);
}

kiln_open_params cli_open_params(const char *device)
{
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.device = device;
    params.prefer_host = true;
    params.log = kn_env("KILN_LOG") ? NULL : show_message;
    return params;
}

kiln_status cli_open(kiln_context **context, const char *device, bool use_clblast)
{
    kiln_open_params params = cli_open_params(device);
    params.use_clblast = use_clblast;
    params.prefer_host = !use_clblast;
    return kiln_open(context, &params);
}

int cli_exit_status(kiln_status status)
{
    cli_show_progress(NULL, 1);
    if (status == KILN_OK)
        return EXIT_SUCCESS;
    fflush(stdout);
    fprintf(stderr, "kiln: %s\n", kiln_last_error());
    return EXIT_FAILURE;
}

kiln_status cli_check_output(const char *path, const char *const *others, size_t other_count)
{
    if (strcmp(path, "-") == 0)
        return KN_INVALID("for standard output, write /dev/stdout in place of -");
    for (size_t i = 0; i < other_count; i++)
        if (others[i] && kn_file_is_same(path, cli_input_path(others[i])))
            return KN_INVALID("the output %s would replace %s; give it another name", path, cli_input_name(others[i]));
    return kn_file_status(kn_file_check_writable(path), "write", path);
}

kiln_status cli_repeat(kiln_queue *queue, cli_repeats *repeats, kiln_status (*step)(void *user), void *user)
{
    repeats->fastest_seconds = HUGE_VAL;
    for (int64_t i = 0; i < repeats->times; i++) {
        double start = kn_now();
        KILN_TRY(step(user));
        KILN_TRY(kiln_finish(queue));
        repeats->fastest_seconds = fmin(repeats->fastest_seconds, kn_now() - start);
    }
    return KILN_OK;
}

void cli_print_fastest(const cli_repeats *repeats)
{
    if (repeats->times > 1)
        fprintf(stderr, "kiln: fastest of %" PRId64 " runs: %.3f ms\n", repeats->times, 1e3 * repeats->fastest_seconds);
}
