/* An application that starts Kiln several times over, through the shared library alone:
 *
 *     starts race LETTERS    a thread for each letter, all at once: o opens, s opens in the background, l lists the
 *                            devices, and a opens and then adopts what it opened
 *     starts again LETTER    does one of those with no verdicts, while it has a context open
 *     starts cancel          cancels an opening that waits for another's test, and then that other
 *     starts fork            opens a device and forks; the child prints what the defaults and a compiler give it
 *     starts images          opens a device that has images, and prints its platform
 *
 * It prints each failure, and then its exit status is 1. */
#define CL_TARGET_OPENCL_VERSION 120
#include <kiln/interop.h>
#include <kiln/kiln.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_THREADS = 16
};

static kiln_open_params params = KILN_OPEN_PARAMS_INIT;
static atomic_size_t threads_to_come;
static atomic_bool has_failed;

static void nap(void)
{
    nanosleep(&(struct timespec){0, 1000000}, NULL);
}

static void report(kiln_status status)
{
    if (status == KILN_OK)
        return;
    printf("%s: %s\n", kiln_status_name(status), kiln_last_error());
    has_failed = true;
}

static kiln_status open_in_background(kiln_context **context)
{
    kiln_opening *opening = NULL;
    KILN_TRY(kiln_opening_start(&opening, &params));
    kiln_status status = KILN_OK;
    while ((status = kiln_opening_poll(opening, context)) == KILN_ERR_NOT_READY)
        nap();
    kiln_opening_destroy(&opening);
    return status;
}

static kiln_status list_devices(void)
{
    kiln_device_list *list = NULL;
    KILN_TRY(kiln_device_list_create(&list, &params));
    const char *advice = kiln_device_list_advice(list);
    kiln_status status = advice ? kiln_fail(KILN_ERR_NO_DEVICE, advice) : KILN_OK;
    kiln_device_list_destroy(&list);
    return status;
}

static kiln_status adopt(kiln_context **context, kiln_context **owner)
{
    kiln_open_params lender = params;
    lender.isolation = KILN_ISOLATION_OFF;
    if (!*owner)
        KILN_TRY(kiln_open(owner, &lender));
    return kiln_adopt_context(context, kiln_cl_context(*owner), kiln_cl_device(*owner), &params);
}

/* It closes `owner`, which may be NULL. */
static void start(char letter, kiln_context *owner)
{
    kiln_context *context = NULL;
    report(letter == 'l'   ? list_devices()
           : letter == 's' ? open_in_background(&context)
           : letter == 'a' ? adopt(&context, &owner)
                           : kiln_open(&context, &params));
    kiln_close(&context);
    kiln_close(&owner);
}

static void *start_with_the_others(void *letter)
{
    for (threads_to_come--; threads_to_come > 0;)
        continue;
    start(*(char *)letter, NULL);
    return NULL;
}

static void race(char *letters)
{
    pthread_t threads[MOST_THREADS];
    size_t count = strnlen(letters, MOST_THREADS);
    threads_to_come = count;
    for (size_t i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, start_with_the_others, &letters[i]);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void start_again(char letter)
{
    kiln_context *first = NULL;
    if (letter == 'a')
        params.isolation = KILN_ISOLATION_OFF;
    report(kiln_open(&first, &params));
    params.state_dir = "off";
    start(letter, first);
}

static void note_device_test(void *seen, kiln_log_level level, const char *message)
{
    (void)level;
    puts(message);
    if (strstr(message, "test") && !strstr(message, "drivers"))
        *(atomic_bool *)seen = true;
}

static void cancel(void)
{
    static atomic_bool has_reached_the_test[2];
    kiln_opening *openings[2] = {NULL};
    params.log = note_device_test;
    params.probe_seconds = 1e6;
    for (int i = 0; i < 2; i++) {
        params.log_user = &has_reached_the_test[i];
        report(kiln_opening_start(&openings[i], &params));
        while (!has_reached_the_test[i] && !has_failed)
            nap();
    }
    kiln_opening_destroy(&openings[1]);
    kiln_opening_destroy(&openings[0]);
}

static void open_with_images(void)
{
    kiln_context *context = NULL;
    params.require = KILN_REQUIRE_IMAGES;
    report(kiln_open(&context, &params));
    if (context)
        puts(kiln_context_device(context)->platform);
    kiln_close(&context);
}

static void print_opening(const char *device, unsigned requirements)
{
    kiln_context *context = NULL;
    params.device = device;
    params.require = requirements;
    kiln_status status = kiln_open(&context, &params);
    puts(context ? kiln_context_device(context)->platform : kiln_status_name(status));
    kiln_close(&context);
    fflush(stdout);
}

static void open_in_child(void)
{
    print_opening(NULL, 0);
    pid_t child = fork();
    if (child == 0) {
        print_opening("", 0);
        print_opening("", KILN_REQUIRE_COMPILER);
        _exit(0);
    }
    int status = -1;
    has_failed = waitpid(child, &status, 0) != child || status != 0;
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "race") == 0)
        race(argv[2]);
    else if (argc == 3 && strcmp(argv[1], "again") == 0)
        start_again(*argv[2]);
    else if (argc == 2 && strcmp(argv[1], "cancel") == 0)
        cancel();
    else if (argc == 2 && strcmp(argv[1], "fork") == 0)
        open_in_child();
    else if (argc == 2 && strcmp(argv[1], "images") == 0)
        open_with_images();
    else
        return 2;
    return has_failed;
}
