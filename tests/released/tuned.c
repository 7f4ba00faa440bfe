/* usage: tuned FILE.cl [find]
 * Prints the value of WASTE that is chosen for the kernel answer(global int *), after a search if one is asked for.
 * Stored choices are keyed by what `tunable` says, so that never changes. */
#include <kiln/kiln.h>

#include <stdio.h>

static kiln_status launch(void *out, kiln_queue *queue, const kiln_variant *variant)
{
    kiln_arg arg = kiln_arg_buffer(out);
    return kiln_launch(queue, variant->kernel, kiln_variant_range(variant, kiln_range_1d(1)), &arg, 1);
}

static kiln_status search(kiln_context *context, const kiln_tunable *tunable)
{
    kiln_tunable_job job = KILN_TUNABLE_JOB_INIT;
    KILN_TRY(kiln_buffer_create(context, &job.output, sizeof(int32_t), NULL));
    job.user = job.output;
    job.launch = launch;
    job.output_type = KILN_I32;
    kiln_findings *findings = NULL;
    kiln_status status = kiln_tunable_find(kiln_default_queue(context), &findings, tunable, &job, NULL);
    kiln_findings_destroy(&findings);
    return status;
}

static kiln_status print_choice(kiln_context *context, const kiln_source *source, bool find)
{
    kiln_tunable tunable = KILN_TUNABLE_INIT;
    tunable.source = source;
    tunable.kernel = "answer";
    tunable.problem = "one item";
    tunable.groups = &(kiln_group){1, 1, 1};
    tunable.group_count = 1;
    tunable.knobs = &(kiln_knob){"WASTE", (const int32_t[]){10000000, 0}, 2};
    tunable.knob_count = 1;
    if (find)
        KILN_TRY(search(context, &tunable));
    kiln_variant variant;
    KILN_TRY(kiln_tunable_get(context, &variant, &tunable, 0));
    printf("%d\n", (int)variant.values[0]);
    return KILN_OK;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    kiln_context *context = NULL;
    kiln_source *source = NULL;
    bool ok = kiln_source_load(&source, argv[1], NULL) == KILN_OK && kiln_open(&context, NULL) == KILN_OK &&
              print_choice(context, source, argc > 2) == KILN_OK;
    if (!ok)
        fprintf(stderr, "%s\n", kiln_last_error());
    kiln_source_destroy(&source);
    kiln_close(&context);
    return !ok;
}
