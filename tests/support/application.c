/* An application for tests that need whole processes, through the shared library alone:
 *
 *     application run|background|close-early|never-close TEXT [SECONDS]
 *
 * It builds and runs a kernel with TEXT in its source, giving the helper SECONDS for each task, and prints the device
 * and the answer, or the status and the message. */
#include <kiln/kiln.h>

#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#include <time.h>
#endif

static void nap(void)
{
#ifdef _WIN32
    Sleep(5);
#else
    nanosleep(&(struct timespec){0, 5000000}, NULL);
#endif
}

static kiln_status run(kiln_context *context, const char *mode, const char *comment)
{
    char text[512];
    snprintf(text, sizeof text, "/* %s */ kernel void answer(global int *out) { *out = 42; }\n", comment);
    const kiln_source source = {"answer.cl", text, strlen(text)};
    kiln_program_params params = KILN_PROGRAM_PARAMS_INIT;
    params.no_wait = strcmp(mode, "run") != 0;
    kiln_program *program = NULL;
    kiln_status status = kiln_program_get(context, &program, &source, &params);
    for (int naps = 0; status == KILN_ERR_NOT_READY && (naps < 100 || strcmp(mode, "background") == 0); naps++) {
        nap();
        status = kiln_program_get(context, &program, &source, &params);
    }
    kiln_kernel *kernel = NULL;
    kiln_buffer *out = NULL;
    int32_t answer = 0;
    if (status == KILN_OK)
        status = kiln_program_kernel(program, &kernel, "answer");
    if (status == KILN_OK)
        status = kiln_buffer_create(context, &out, sizeof answer, NULL);
    if (status == KILN_OK)
        status =
            kiln_launch(kiln_default_queue(context), kernel, kiln_range_1d(1), (kiln_arg[]){kiln_arg_buffer(out)}, 1);
    if (status == KILN_OK)
        status = kiln_read(kiln_default_queue(context), &answer, out, 0, sizeof answer);
    if (status == KILN_OK)
        printf("%s says %d\n", kiln_context_device(context)->platform, (int)answer);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    kiln_open_params params = KILN_OPEN_PARAMS_INIT;
    if (argc > 3)
        params.probe_seconds = params.build_seconds = strtod(argv[3], NULL);
    static kiln_context *context;
    kiln_status status = kiln_open(&context, &params);
    if (status == KILN_OK)
        status = run(context, argv[1], argv[2]);
    if (status != KILN_OK)
        printf("%s: %s\n", kiln_status_name(status), kiln_last_error());
    if (strcmp(argv[1], "never-close") != 0)
        kiln_close(&context);
    return status != KILN_OK;
}
