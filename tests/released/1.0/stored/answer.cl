#include "answer.h"

kernel void answer(global int *out)
{
    volatile int wasted = 0;
    while (wasted < WASTE)
        wasted++;
    *out = FACTOR * TERM;
}
