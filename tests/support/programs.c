#include "support/programs.h"

const char answer_text[] = "#ifndef ANSWER\n#define ANSWER 42\n#endif\n"
                           "kernel void answer(global int *out) { *out = ANSWER; }\n";

kiln_source source_of(const char *text)
{
    return (kiln_source){"test.cl", text, strlen(text)};
}

kiln_status ask(kiln_queue *on, int32_t *answer, const char *text, const char *options)
{
    kiln_source source = source_of(text);
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.options = options;
    kiln_program *program = NULL;
    kiln_kernel *kernel = NULL;
    kiln_buffer *out = NULL;
    KILN_TRY(kiln_program_get(kiln_queue_context(on), &program, &source, &params));
    KILN_TRY(kiln_program_kernel(program, &kernel, "answer"));
    KILN_TRY(kiln_buffer_create(kiln_queue_context(on), &out, sizeof *answer, NULL));
    kiln_status status = kiln_launch(on, kernel, kiln_range_1d(1), (kiln_arg[]){kiln_arg_buffer(out)}, 1);
    if (status == KILN_OK)
        status = kiln_read(on, answer, out, 0, sizeof *answer);
    kiln_buffer_destroy(&out);
    return status;
}

kiln_counters counters_of(kiln_context *of)
{
    kiln_counters counters = KILN_COUNTERS_INIT;
    assert_ok(kiln_context_counters(of, &counters));
    return counters;
}
