#include "svm/solver/queues.h"

#include "base/memory.h"
#include "ops/common/tensor.h"

kiln_status kn_queues_init(kn_queues *queues, const char *op, kiln_queue *queue, const kiln_svm_params *params)
{
    *queues = (kn_queues){.op = op};
    KILN_TRY(kn_check_queue(op, queue));
    KILN_TRY(KN_NEW(queues->retired, (uint64_t)params->other_queue_count + 1));
    queues->at = kn_allocate((uint64_t)params->other_queue_count + 1, sizeof(kiln_queue *));
    if (!queues->at)
        return KILN_ERR_OUT_OF_MEMORY;
    queues->at[queues->count++] = queue;
    for (size_t i = 0; i < params->other_queue_count; i++) {
        if (!params->other_queues || !params->other_queues[i])
            return KN_INVALID("%s: other_queues, or its queue %zu, is NULL", op, i);
        for (size_t earlier = 0; earlier < queues->count; earlier++)
            if (queues->at[earlier] == params->other_queues[i])
                return KN_INVALID("%s: queue %zu of other_queues is given twice; each must be another", op, i);
        queues->at[queues->count++] = params->other_queues[i];
    }
    return KILN_OK;
}

void kn_queues_release(kn_queues *queues)
{
    free(queues->at);
    free(queues->retired);
    *queues = (kn_queues){0};
}

static void warn_of_retirement(void *user, size_t worker)
{
    const kn_queues *queues = user;
    kn_set_error("%s: going on without %s, device %zu of %zu: %s", queues->op,
                 kiln_context_device(kiln_queue_context(queues->at[worker]))->name, worker + 1, queues->count,
                 kiln_last_error());
    kiln_context_log(kiln_queue_context(queues->at[0]), KILN_LOG_WARN, kiln_last_error());
}

kiln_status kn_queues_share(kn_queues *queues, const kn_work *work)
{
    return kn_schedule(&(kn_scheduler){queues->count, true, queues->retired, warn_of_retirement, queues}, work);
}
