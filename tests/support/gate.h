/* Holding back a driver's queue, so that a test knows without a clock that some work is unfinished. */
#ifndef KILN_TEST_GATE_H
#define KILN_TEST_GATE_H

#include "runtime/core/queue.h"

typedef struct gate {
    const kn_queue *queue;
    cl_event event; /* A user event, if the driver is in process. */
    uint64_t latch; /* Otherwise this stands for one. */
} gate;

/* Later work on the queue waits until the gate is opened. */
gate hold_queue(kiln_queue *held);
void open_gate(gate closed);

#endif
