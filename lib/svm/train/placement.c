/* Choosing between a GPU and the host device for a training. A GPU pays for each launch and each step of the solver, so
 * it wins only once the kernel matrix is large. */
#include "svm/train/train.h"

#include <stdio.h>

/* A training computes about half of the kernel matrix, at about half of a device's full speed. A value costs two
 * operations for each feature, and these for its function and its sum. */
static const double operations_per_value = 20;

/* The solver's rounds and steps, which follow each other, last about as long as a launch for each point, and these. */
static const double least_launches = 200;

static double estimate_seconds(const kiln_device_speed *speed, const kn_training_set *set, bool pays_for_launches)
{
    double points = set->point_count;
    double features = (double)set->stats.nonzeros / set->row_count;
    double arithmetic = points * points * (2 * features + operations_per_value) / speed->flops;
    return arithmetic + (pays_for_launches ? (points + least_launches) * speed->launch_seconds : 0);
}

kiln_status kn_place_training(kiln_queue **on_host, const char *op, kiln_queue *queue, const kn_training_set *set,
                              size_t other_queue_count)
{
    *on_host = NULL;
    kiln_context *context = kiln_queue_context(queue);
    const kiln_device_info *device = kiln_context_device(context);
    if (other_queue_count > 0 || device->speed.flops <= 0)
        return KILN_OK;
    kiln_context *host = NULL;
    if (kiln_context_host(context, &host) != KILN_OK)
        kiln_context_log(context, KILN_LOG_WARN, kiln_last_error());
    const kiln_device_speed *cores = host ? &kiln_context_device(host)->speed : NULL;
    if (!cores || cores->flops <= 0 ||
        estimate_seconds(cores, set, false) >= estimate_seconds(&device->speed, set, true))
        return KILN_OK;
    char message[256];
    snprintf(message, sizeof message, "%s: using the host device, which is quicker than %.128s for so small a problem",
             op, device->name);
    kiln_context_log(context, KILN_LOG_INFO, message);
    return kiln_queue_create(host, on_host);
}
