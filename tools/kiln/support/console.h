/* What the commands share in talking to their user: messages, progress and exit statuses. */
#ifndef CLI_SUPPORT_CONSOLE_H
#define CLI_SUPPORT_CONSOLE_H

#include "base/error.h"

#include <kiln/kiln.h>

#define CLI_DEVICE_HELP "  --device D    an index or id from 'kiln devices', host, cpu, gpu, or part of a name\n"
#define CLI_CLBLAST_HELP "  --clblast     also use CLBlast, if it is installed\n"

/* Opens a device, and prefers the host to a CPU driver unless CLBlast is wanted. The device's warnings go to standard
 * error, and on a terminal so does a line for each compile. */
kiln_status cli_open(kiln_context **context, const char *device, bool use_clblast);
kiln_open_params cli_open_params(const char *device);

/* Prints the message of a failure, and gives the exit status. */
int cli_exit_status(kiln_status status);

void cli_warn(const char *format, ...) KN_PRINTF(1, 2);

/* A kiln_progress_fn that draws a bar if standard error is a terminal. */
bool cli_show_progress(void *unused, double done);

/* Refuses an output before any long computation, if it cannot be written or would replace one of the command's other
 * files. An entry of `others` may be NULL. */
kiln_status cli_check_output(const char *path, const char *const *others, size_t other_count);

/* The runs of --repeat. */
typedef struct cli_repeats {
    int64_t times;
    double fastest_seconds;
} cli_repeats;

/* Runs the step so many times, and waits for each. */
kiln_status cli_repeat(kiln_queue *queue, cli_repeats *repeats, kiln_status (*step)(void *user), void *user);

/* Prints the fastest time, if there was more than one run. */
void cli_print_fastest(const cli_repeats *repeats);

#endif
