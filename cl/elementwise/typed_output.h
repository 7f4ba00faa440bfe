/* Defines store_one and store_many for an output of the type that the program is built for. */
#pragma once

#include "common/element.h"
#include "elementwise/start.h"

INLINE void store_one(global void *out, long at, number value, const elementwise_job *job)
{
    write_number(value, (global element *)out + at);
}

INLINE void store_many(global void *out, long at, numbers values, const elementwise_job *job, bool streaming)
{
#ifdef VEC
    many(element) stored = to_element(WIDTH, values);
    write_many(element, stored, out, at, streaming);
#else
    write_numbers(values, (global element *)out + at);
#endif
}
