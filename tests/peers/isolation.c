/* What isolating the driver costs against having it in process: for launches, for transfers, and for a start. */
#include "first_result.h"

#include "base/memory.h"

#include <string.h>

enum {
    MAX_TURNS = 101, /* Turns are short and many, since the scheduler moves the driver's threads about. */
    TRANSFER_TURNS = 21,
    LAUNCHES = 1000,
    TRANSFER_BYTES = 64 << 20
};

static char *host;
static kiln_buffer *large[2];

/* Gives the median seconds in process and isolated, and returns the median of the second over the first in a turn. */
static double take_turns(double seconds[2], size_t turns, double (*time)(const void *, bool), const void *user)
{
    double times[2][MAX_TURNS];
    double ratios[MAX_TURNS];
    time(user, false);
    time(user, true);
    for (size_t turn = 0; turn < turns; turn++) {
        for (size_t i = 0; i < 2; i++)
            times[(turn + i) % 2][turn] = time(user, (turn + i) % 2);
        ratios[turn] = times[1][turn] / times[0][turn];
    }
    seconds[0] = median(times[0], turns);
    seconds[1] = median(times[1], turns);
    return median(ratios, turns);
}

static kiln_context *start_kiln(bool isolates)
{
    return first_result(isolates).context;
}

static double time_kiln_start(const void *unused, bool isolates)
{
    (void)unused;
    return time_start(start_kiln, isolates);
}

static kiln_buffer *large_of(const setup *on)
{
    return large[kiln_context_device(on->context)->is_isolated];
}

typedef struct job {
    const char *name;
    void (*run)(const setup *on);
    const setup *sides;
} job;

static double time_job(const void *user, bool isolates)
{
    const job *timed = user;
    double start = kn_now();
    timed->run(&timed->sides[isolates]);
    must(kiln_finish(timed->sides[isolates].queue));
    return kn_now() - start;
}

static void launch_stream(const setup *on)
{
    for (int i = 0; i < LAUNCHES; i++)
        launch(on);
}

static void launch_awaited(const setup *on)
{
    for (int i = 0; i < LAUNCHES; i++) {
        launch(on);
        must(kiln_finish(on->queue));
    }
}

static void write_large(const setup *on)
{
    must(kiln_write(on->queue, large_of(on), 0, host, TRANSFER_BYTES));
}

static void read_large(const setup *on)
{
    must(kiln_read(on->queue, host, large_of(on), 0, TRANSFER_BYTES));
}

static void write_async(const setup *on)
{
    must(kiln_write_async(on->queue, large_of(on), 0, host, TRANSFER_BYTES));
}

static void read_async(const setup *on)
{
    must(kiln_read_async(on->queue, host, large_of(on), 0, TRANSFER_BYTES));
}

static void map_and_copy(const setup *on)
{
    void *mapped = NULL;
    must(kiln_map(on->queue, &mapped, large_of(on), 0, TRANSFER_BYTES, KILN_ACCESS_READ));
    memcpy(host, mapped, TRANSFER_BYTES);
    must(kiln_unmap(on->queue, &mapped, large_of(on)));
}

static void compare_launches(const setup sides[2])
{
    const job jobs[] = {{"in a stream", launch_stream, sides}, {"each awaited", launch_awaited, sides}};
    for (size_t i = 0; i < KN_COUNT_OF(jobs); i++) {
        double seconds[2];
        double ratio = take_turns(seconds, MAX_TURNS, time_job, &jobs[i]);
        printf("launch, %-13s isolated %6.2f us, in process %6.2f us: %.2fx as long\n", jobs[i].name,
               1e6 * seconds[1] / LAUNCHES, 1e6 * seconds[0] / LAUNCHES, ratio);
    }
}

static void compare_transfers(const setup sides[2])
{
    must(KN_NEW(host, TRANSFER_BYTES));
    memset(host, 1, TRANSFER_BYTES);
    for (int i = 0; i < 2; i++)
        must(kiln_buffer_create(sides[i].context, &large[i], TRANSFER_BYTES, NULL));
    const job jobs[] = {{"write", write_large, sides},
                        {"read", read_large, sides},
                        {"write_async", write_async, sides},
                        {"read_async", read_async, sides},
                        {"map and copy", map_and_copy, sides}};
    bool shares = kiln_context_device(sides[0].context)->shares_host_memory;
    for (size_t i = 0; i < KN_COUNT_OF(jobs); i++) {
        double seconds[2];
        double ratio = take_turns(seconds, TRANSFER_TURNS, time_job, &jobs[i]);
        printf("%-13s of %d MiB, %s memory: isolated %5.2f GB/s, in process %5.2f GB/s: %.2fx as fast\n", jobs[i].name,
               TRANSFER_BYTES >> 20, shares ? "shared" : "separate", 1e-9 * TRANSFER_BYTES / seconds[1],
               1e-9 * TRANSFER_BYTES / seconds[0], 1 / ratio);
    }
    free(host);
}

static bool wants(int argc, char **argv, const char *part)
{
    return argc < 2 || strcmp(argv[1], part) == 0;
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (wants(argc, argv, "start")) {
        double seconds[2];
        take_turns(seconds, MAX_TURNS, time_kiln_start, NULL);
        printf("warm start to first result: isolated %.1f ms, in process %.1f ms: %+.1f ms\n", 1e3 * seconds[1],
               1e3 * seconds[0], 1e3 * (seconds[1] - seconds[0]));
    }
    setup sides[] = {first_result(false), first_result(true)};
    if (wants(argc, argv, "launches"))
        compare_launches(sides);
    if (wants(argc, argv, "transfers"))
        compare_transfers(sides);
    kiln_close(&sides[0].context);
    kiln_close(&sides[1].context);
    return EXIT_SUCCESS;
}
