/* The dry device's launches: which groups run, and what the whole launch would cost on the imitated card. */
#include "internal.h"

#include <math.h>
#include <stdio.h>

enum {
    /* A sample has groups until it has this many operations, within these limits. Where kernels find their own work,
     * groups differ more. */
    SAMPLE_OPERATIONS = 4000000,
    LEAST_SAMPLE = 3,
    LEAST_STEERED_SAMPLE = 8,
    MOST_SAMPLE = 128,
    BUSY_SHARE = 10, /* A busy group has at least a tenth of the operations of the busiest. */
    MOST_EARLIER = 1024
};

/* A kernel that writes integers runs whole up to the first number of operations, or up to the second if its sample has
 * changed anything. */
static const double most_idle_operations = 5e7;
static const double most_steering_operations = 8e9;

typedef struct launch {
    cl_kernel kernel;
    size_t groups;
    size_t group_size;
    size_t repeat; /* The launches of this kernel that came straight before. */
    size_t groups_run;
    double busy_groups;
    group_cost total; /* Its chain is that of the slowest group. */
    traffic moved[MOST_ARGUMENTS];
    double seconds;
} launch;

static dry_job first_job;
static dry_job *job = &first_job;
static launch earlier[MOST_EARLIER];
static size_t earlier_count;
static launch latest;

__attribute__((visibility("default"))) void fake_driver_dry(dry_job *next);

void fake_driver_dry(dry_job *next)
{
    job = next;
    earlier_count = 0;
    latest = (launch){0};
}

/* Steps of this size reach every group once, and are spread evenly from the start. */
static size_t spreading_step(size_t groups)
{
    for (size_t step = (size_t)(0.618034 * (double)groups) + 1;; step++) {
        size_t a = step;
        for (size_t b = groups; b > 0;) {
            size_t rest = a % b;
            a = b;
            b = rest;
        }
        if (a == 1)
            return step;
    }
}

static double run_next_group(launch *own, size_t step)
{
    size_t group = (size_t)((uint64_t)own->groups_run++ * step % own->groups);
    group_cost cost = dry_run_group(own->kernel, group, own->groups, own->group_size);
    own->total.operations += cost.operations;
    own->total.multiply_adds += cost.multiply_adds;
    own->total.chain = fmax(own->total.chain, cost.chain);
    return cost.operations;
}

static bool wants_more_samples(const launch *own)
{
    size_t least = job->mode == DRY_SAMPLED ? LEAST_SAMPLE : LEAST_STEERED_SAMPLE;
    return own->groups_run < own->groups && own->groups_run < MOST_SAMPLE &&
           (own->groups_run < least || own->total.operations < SAMPLE_OPERATIONS);
}

static double busy_share(const double *operations, size_t count)
{
    double most = 0;
    for (size_t i = 0; i < count; i++)
        most = fmax(most, operations[i]);
    double busy = 0;
    for (size_t i = 0; i < count; i++)
        busy += operations[i] * BUSY_SHARE >= most;
    return busy / (double)count;
}

static bool runs_whole(const launch *own)
{
    if (job->mode != DRY_STEERED)
        return job->mode == DRY_WHOLE || own->groups_run == own->groups;
    double most = dry_has_changed_memory() ? most_steering_operations : most_idle_operations;
    return own->kernel->writes_integers && own->total.operations * (double)own->groups < most * (double)own->groups_run;
}

static void run_groups(launch *own)
{
    size_t step = spreading_step(own->groups);
    double sample[MOST_SAMPLE];
    size_t count = 0;
    if (job->mode != DRY_WHOLE)
        dry_begin_undoable();
    while (wants_more_samples(own))
        sample[count++] = run_next_group(own, step);
    own->busy_groups = busy_share(sample, count) * (double)own->groups;
    bool is_whole = runs_whole(own);
    dry_end_undoable(!is_whole);
    while (is_whole && own->groups_run < own->groups)
        run_next_group(own, step);
}

/* Scales the sample up to the launch. The card's cache is taken to be perfect once a whole buffer has been moved. */
static double take_traffic(launch *own, double scale)
{
    double bytes = 0;
    for (size_t i = 0; own->kernel->kinds[i]; i++) {
        cl_mem buffer = own->kernel->arguments[i].buffer;
        if (!buffer)
            continue;
        cl_mem root = buffer->root;
        own->moved[i] = (traffic){fmin(scale * root->counted.read, (double)root->size),
                                  fmin(scale * root->counted.written, (double)root->size)};
        root->counted = (traffic){0};
        bytes += own->moved[i].read + own->moved[i].written;
    }
    return bytes;
}

/* The slowest of three limits decides: the card's arithmetic, its memory, and the steps of the slowest work-item,
 * at one item's share of a full card's rate. */
static void estimate(launch *own)
{
    const card_figures *card = imitation_figures();
    run_groups(own);
    double scale = (double)own->groups / (double)own->groups_run;
    own->total.operations *= scale;
    own->total.multiply_adds *= scale;
    double share = fmin(1, own->busy_groups * (double)own->group_size / card->filling_items);
    double computing = fmax(own->total.operations, own->total.chain * card->filling_items) / (card->flops / 2);
    own->seconds = card->launch_seconds + fmax(computing, take_traffic(own, scale) / (card->bandwidth * share));
}

/* Each slice of a kernel that writes integers has to run. */
static const launch *find_earlier(const launch *own)
{
    for (const launch *each = earlier; job->mode == DRY_STEERED && each < earlier + earlier_count; each++)
        if (each->kernel == own->kernel && each->groups == own->groups &&
            (each->repeat == own->repeat || each->groups_run < each->groups || !own->kernel->writes_integers))
            return each;
    return NULL;
}

static bool is_in_round(cl_kernel kernel)
{
    return job->round_kernel && strncmp(kernel->name, job->round_kernel, strlen(job->round_kernel)) == 0;
}

static void log_launch(const launch *own)
{
    printf("{\"launch\": \"%s\", \"round\": %ld, \"groups\": %zu, \"group_size\": %zu, \"groups_run\": %zu, "
           "\"busy_groups\": %.6g, \"operations\": %.6g, \"multiply_adds\": %.6g, \"chain\": %.6g, \"seconds\": %.6g, "
           "\"own_seconds\": %.6g, \"arguments\": [",
           own->kernel->name, job->rounds, own->groups, own->group_size, own->groups_run, own->busy_groups,
           own->total.operations, own->total.multiply_adds, own->total.chain, own->seconds,
           own->seconds - imitation_figures()->launch_seconds);
    for (size_t i = 0; own->kernel->kinds[i]; i++) {
        const argument *given = &own->kernel->arguments[i];
        uint32_t word = 0;
        memcpy(&word, given->value, sizeof word);
        printf("%s", i ? ", " : "");
        if (given->buffer)
            printf("{\"buffer\": %u, \"read\": %.6g, \"written\": %.6g}", given->buffer->root->number,
                   own->moved[i].read, own->moved[i].written);
        else if (own->kernel->kinds[i] == 'v' && given->size == sizeof word)
            printf("%u", (unsigned)word);
        else
            printf("null");
    }
    printf("]}\n");
}

static cl_int CL_API_CALL enqueue_launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *offset,
                                         const size_t *items, const size_t *group, cl_uint count, const cl_event *waits,
                                         cl_event *event)
{
    (void)count;
    (void)waits;
    if (axes != 1 || !group || (offset && offset[0]))
        dry_fail("it cannot launch over that range");
    job->rounds += is_in_round(kernel) && !(latest.kernel && is_in_round(latest.kernel));
    size_t repeat = latest.kernel && latest.kernel == kernel ? latest.repeat + 1 : 0;
    latest = (launch){.kernel = kernel, .groups = items[0] / group[0], .group_size = group[0], .repeat = repeat};
    const launch *like = find_earlier(&latest);
    if (like) {
        latest = *like;
        latest.repeat = repeat;
        latest.groups_run = 0;
    } else {
        estimate(&latest);
        if (earlier_count < MOST_EARLIER)
            earlier[earlier_count++] = latest;
    }
    log_launch(&latest);
    return dry_command(queue, latest.seconds, true, false, event);
}

void dry_add_launches(cl_icd_dispatch *table)
{
    table->clEnqueueNDRangeKernel = enqueue_launch;
}
