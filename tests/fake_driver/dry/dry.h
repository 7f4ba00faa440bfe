/* The dry device stands in for PoCL when FAKE_DRY is set. It runs as little of each kernel as it can, counts what that
 * part does, and estimates how long the imitated card would take. docs/gpu.md has the method.
 *
 * FAKE_DRY names the program that builds its kernels, tests/gpu_model/instrument.py. The device prints a line of JSON
 * on standard output for each command, buffer and wait. One thread of the caller's own process may queue work.
 * The device has no images, and takes only ranges of one axis with a given group. */
#ifndef KILN_FAKE_DRY_H
#define KILN_FAKE_DRY_H

typedef enum dry_mode {
    /* Every work-group runs, so the results are right. */
    DRY_WHOLE,
    /* A sample of each launch's groups runs. Unless that was all of them, what they wrote is undone. */
    DRY_SAMPLED,
    /* This is for kernels that find their work in what earlier ones wrote. A kernel that writes integers runs whole,
     * and any other is sampled and undone. A launch like an earlier one does not run, and has that one's cost. */
    DRY_STEERED
} dry_mode;

/* A test gives one of these to the library's `fake_driver_dry`, which also forgets the earlier launches. */
typedef struct dry_job {
    dry_mode mode;
    const char *round_kernel; /* Unless this is NULL, each series of kernels whose names start so is a round. */
    long rounds;
} dry_job;

#endif
