/* An application that reads its kernel at run time, through the shared library alone:
 *
 *     run_file FILE.cl [OPTIONS [BYTES]]
 *
 * The kernel is answer(global int *), and with BYTES also takes a value of that size. It prints the answer and how the
 * program came, or the message. */
#include <kiln/kiln.h>

#include <stdio.h>
#include <stdlib.h>

static kiln_status run(kiln_context *context, const kiln_source *source, const char *options, size_t value_bytes)
{
    static const char value[256] = {0};
    kiln_queue *queue = kiln_default_queue(context);
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = options;
    kiln_program *program = NULL;
    kiln_kernel *kernel = NULL;
    kiln_buffer *out = NULL;
    int32_t answer = 0;
    kiln_counters counters = KILN_COUNTERS_INIT;
    kiln_status status = kiln_program_get(context, &program, source, &params);
    if (status == KILN_OK)
        status = kiln_program_kernel(program, &kernel, "answer");
    if (status == KILN_OK)
        status = kiln_buffer_create(context, &out, sizeof answer, NULL);
    if (status == KILN_OK)
        status =
            kiln_launch(queue, kernel, kiln_range_1d(1),
                        (kiln_arg[]){kiln_arg_buffer(out), kiln_arg_value(value, value_bytes)}, value_bytes ? 2 : 1);
    if (status == KILN_OK)
        status = kiln_read(queue, &answer, out, 0, sizeof answer);
    if (status == KILN_OK)
        status = kiln_context_counters(context, &counters);
    if (status == KILN_OK)
        printf("%d %s\n", (int)answer,
               counters.programs_loaded       ? "loaded"
               : counters.programs_from_spirv ? "spirv"
                                              : "compiled");
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    kiln_context *context = NULL;
    kiln_source *source = NULL;
    kiln_status status = kiln_source_load(&source, argv[1], NULL);
    if (status == KILN_OK)
        status = kiln_open(&context, NULL);
    if (status == KILN_OK)
        status = run(context, source, argc > 2 ? argv[2] : NULL, argc > 3 ? strtoul(argv[3], NULL, 10) % 256 : 0);
    if (status != KILN_OK)
        printf("%s\n", kiln_last_error());
    kiln_source_destroy(&source);
    kiln_close(&context);
    return status != KILN_OK;
}
