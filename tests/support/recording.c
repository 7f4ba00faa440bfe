/* usage: recording DIR RUN NAME MASK...
 * Records one iteration with each mask. NAME is that of a parameter, a layer and a scalar. test_log.py knows the
 * values. */
#include <kiln/kiln.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    LENGTH = 100
};

static void check(kiln_status status)
{
    if (status == KILN_OK)
        return;
    fprintf(stderr, "%s\n", kiln_last_error());
    exit(EXIT_FAILURE);
}

static void watch(kiln_context *context, kiln_recorder *recorder, const char *name, kiln_role role)
{
    float values[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        values[i] = (float)(i * i - 1000) / (float)(1 << 5 * role);
    kiln_tensor tensor;
    check(kiln_tensor_create(context, &tensor, KILN_F32, 1, (int64_t[]){LENGTH}, values));
    check(kiln_recorder_watch(recorder, name, role, &tensor));
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    kiln_context *context = NULL;
    kiln_recorder *recorder = NULL;
    kiln_recorder_params params = KILN_RECORDER_PARAMS_INIT;
    params.every = 1;
    params.bins = 7;
    params.run_id = argv[2];
    params.worker_id = "worker";
    params.metadata_type = "rows";
    check(kiln_open(&context, NULL));
    check(kiln_recorder_create(kiln_default_queue(context), &recorder, argv[1], &params));
    for (kiln_role role = KILN_ROLE_PARAMETERS; role < KILN_ROLE_COUNT; role++)
        watch(context, recorder, argv[3], role);

    kiln_report report = KILN_REPORT_INIT;
    report.examples = 32;
    report.score = &(double){0.1};
    report.learning_rate = 0.25;
    report.metadata = (kiln_metadata[]){{"\x00\xff", 2}, {NULL, 0}};
    report.metadata_count = 2;
    report.scalars = &(kiln_scalar){argv[3], 1.5};
    report.scalar_count = 1;
    for (int i = 4; i < argc; i++) {
        check(kiln_recorder_set_fields(recorder, (uint32_t)strtoul(argv[i], NULL, 0)));
        check(kiln_recorder_report(recorder, i - 4, &report));
    }
    check(kiln_recorder_flush(recorder));
    kiln_recorder_destroy(&recorder);
    kiln_close(&context);
    return EXIT_SUCCESS;
}
