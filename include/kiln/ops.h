/* The ready-made ops, and the rules that hold for all of them.
 *
 * An op checks its arguments, queues its work and returns; a refused call leaves the output untouched. Tensors may have
 * any strides, and may be empty. f64 needs a device that has double; f16 needs nothing, and is computed in f32. Results
 * repeat bit for bit on one device and kernel family.
 *
 * An output may be exactly one of its inputs where the op says so; any other overlap is refused. Views that interleave
 * in one buffer count as apart if they have the same strides, and otherwise only if their spans are.
 *
 * Each op has a check, which looks at no buffer. It refuses what the op would refuse in those inputs, and sets `out` to
 * the dense tensor that the op gives, with no buffer. With a device, which may be NULL, it also refuses what that
 * device cannot do or hold.
 */
#ifndef KILN_OPS_H
#define KILN_OPS_H

#include <kiln/conv.h>
#include <kiln/elementwise.h>
#include <kiln/histogram.h>
#include <kiln/matmul.h>
#include <kiln/reduce.h>
#include <kiln/softmax.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts building the programs of every op on f32, and of the SVM, in the background, and returns at once.
 * kiln_counters shows the progress. */
KILN_API kiln_status kiln_warm_up(kiln_context *context);

#ifdef __cplusplus
}
#endif

#endif
