#include "waves.h"

#include "wave_cl.h"

#include <kiln/kiln.h>

#include <stdio.h>

static kiln_status run(kiln_context *context, double *value, const char *options)
{
    kiln_queue *queue = kiln_default_queue(context);
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = options;
    kiln_program *program = NULL;
    kiln_kernel *kernel = NULL;
    kiln_buffer *buffer = NULL;
    KILN_TRY(kiln_program_get(context, &program, &wave_cl, &params));
    KILN_TRY(kiln_program_kernel(program, &kernel, "wave"));
    KILN_TRY(kiln_buffer_wrap(context, &buffer, value, sizeof *value));
    KILN_TRY(kiln_launch(queue, kernel, kiln_range_1d(1), (kiln_arg[]){kiln_arg_buffer(buffer)}, 1));
    return kiln_read(queue, value, buffer, 0, sizeof *value);
}

int print_wave(const char *options)
{
    double value = 5;
    kiln_context *context = NULL;
    bool done = kiln_open(&context, NULL) == KILN_OK && run(context, &value, options) == KILN_OK;
    if (done)
        printf("%g\n", value);
    else
        fprintf(stderr, "%s\n", kiln_last_error());
    kiln_close(&context);
    return done ? 0 : 1;
}
