/* The smallest job that an application can do, for the benchmarks of starts and launches. */
#ifndef KILN_PEERS_FIRST_RESULT_H
#define KILN_PEERS_FIRST_RESULT_H

#include "must.h"

#include "base/arith.h"

#include <kiln/kiln.h>

#include <sys/wait.h>
#include <unistd.h>

static const char text[] =
    "kernel void add(global int *out, int a, float b) { out[get_global_id(0)] += a + (int)b; }\n";

typedef struct setup {
    kiln_context *context;
    kiln_queue *queue;
    kiln_kernel *kernel;
    kiln_buffer *buffer;
} setup;

static inline void launch(const setup *with)
{
    const kiln_arg args[] = {kiln_arg_buffer(with->buffer), kiln_arg_i32(1), kiln_arg_f32(2)};
    must(kiln_launch(with->queue, with->kernel, kiln_range_groups(1, 16), args, KN_COUNT_OF(args)));
}

static inline setup first_result(bool isolates)
{
    setup made = {0};
    int32_t values[16] = {0};
    const kiln_buffer_params contents = {sizeof contents, KILN_PLACE_DEVICE, values};
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    params.isolation = isolates ? KILN_ISOLATION_ON : KILN_ISOLATION_OFF;
    must(kiln_open(&made.context, &params));
    if (kiln_context_device(made.context)->is_isolated != isolates)
        must(kiln_fail(KILN_ERR_UNSUPPORTED, "the driver could not be isolated"));
    made.queue = kiln_default_queue(made.context);
    must(kiln_kernel_get(made.context, &made.kernel, &(kiln_source){"add.cl", text, sizeof text - 1}, "add"));
    must(kiln_buffer_create(made.context, &made.buffer, sizeof values, &contents));
    launch(&made);
    must(kiln_read(made.queue, values, made.buffer, 0, sizeof values));
    return made;
}

/* Times a start in a new process, which has loaded no driver. `start` returns its context, or NULL. */
static inline double time_start(kiln_context *(*start)(bool), bool choice)
{
    int ends[2];
    double seconds = 0;
    if (pipe(ends) != 0)
        exit(EXIT_FAILURE);
    if (fork() == 0) {
        double began = kn_now();
        kiln_context *context = start(choice);
        seconds = kn_now() - began;
        if (context)
            must(kiln_context_flush_cache(context));
        kiln_close(&context);
        _exit(write(ends[1], &seconds, sizeof seconds) < 0);
    }
    close(ends[1]);
    if (read(ends[0], &seconds, sizeof seconds) != sizeof seconds)
        exit(EXIT_FAILURE);
    close(ends[0]);
    wait(NULL);
    return seconds;
}

static inline double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, kn_compare_doubles);
    return values[count / 2];
}

#endif
