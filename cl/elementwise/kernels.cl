/* The kernels that iterate over the tensors, for the family that the host chose. The includer may also define BURST,
 * the vectors that the cpu family takes at once. Expects:
 *
 *   #include "elementwise/start.h"
 *   #define number float
 *   #define INPUTS 2 // 1 or 2
 *   // These move one element, or WIDTH consecutive ones.
 *   number load_one(const global void *in, long at, const elementwise_job *job, int operand);
 *   numbers load_many(const global void *in, long at, const elementwise_job *job, int operand);
 *   void store_one(global void *out, long at, number value, const elementwise_job *job);
 *   void store_many(global void *out, long at, numbers values, const elementwise_job *job, bool streaming);
 *   // This computes `count` vectors of results, from as many of each input.
 *   void combine(numbers *out, const numbers *a, const numbers *b, uint count, const elementwise_job *job);
 */
#pragma once

#ifdef VEC
#include "elementwise/kernels_cpu.cl"
#else
#include "elementwise/kernels_gpu.cl"
#endif
