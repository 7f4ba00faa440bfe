/* Eight threads on one context, half of them on one queue. It is meant for TSan, and checks results in any case. */
#include "support/programs.h"
#include "support/variants.h"

enum {
    THREADS = 8,
    ROUNDS = 60,
    VALUES = 300
};

typedef struct worker {
    kn_thread thread;
    int number;
    kiln_status status;
    int wrong;
} worker;

static kiln_status one_round(worker *self, kiln_queue *own, int round)
{
    float values[VALUES];
    int ones = self->number * 20 + round;
    for (int i = 0; i < VALUES; i++)
        values[i] = i < ones ? 1 : -1;
    kiln_tensor in;
    kiln_tensor counts;
    kiln_fence *fence = NULL;
    int64_t got[2] = {0};
    int32_t answer = 0;
    KILN_TRY(kiln_tensor_create(context, &in, KILN_F32, 1, (int64_t[]){VALUES}, values));
    KILN_TRY(kiln_tensor_create(context, &counts, KILN_I64, 1, (int64_t[]){2}, NULL));
    KILN_TRY(kiln_elementwise(own, &in, &in, &in, KILN_OP_MAX));
    KILN_TRY(kiln_histogram(own, &counts, &in, NULL));
    KILN_TRY(kiln_fence_create(own, &fence));
    KILN_TRY(kiln_fence_wait(fence, NULL));
    KILN_TRY(kiln_read(own, got, counts.buffer, 0, sizeof got));
    KILN_TRY(ask(own, &answer, answer_text, NULL));
    self->wrong += got[1] != ones || got[0] != VALUES - ones || answer != 42;
    kiln_fence_destroy(&fence);
    kiln_buffer_destroy(&in.buffer);
    kiln_buffer_destroy(&counts.buffer);
    return KILN_OK;
}

static void *work(void *user)
{
    worker *self = user;
    kiln_queue *own = queue;
    self->status = self->number % 2 ? kiln_queue_create(context, &own) : KILN_OK;
    for (int round = 1; round <= ROUNDS && self->status == KILN_OK; round++)
        self->status = one_round(self, own, round);
    kiln_queue_destroy(&own);
    return NULL;
}

static void threads_share_a_context_its_kernels_and_its_scratch(void **state)
{
    (void)state;
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){.number = i};
        assert_int_equal(kn_thread_start(&workers[i].thread, work, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        kn_thread_join(workers[i].thread);
    for (int i = 0; i < THREADS; i++)
        require(workers[i].status == KILN_OK && !workers[i].wrong, "thread %d ended with %s and %d wrong results", i,
                kiln_status_name(workers[i].status), workers[i].wrong);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_share_a_context_its_kernels_and_its_scratch)};
    return cmocka_run_group_tests(tests, open_test_context, close_test_context);
}
