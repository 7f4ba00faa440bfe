/* Kiln: compute on whatever OpenCL device the user has.
 *
 * These rules hold for every header:
 *  - A call that can fail returns a kiln_status, and kiln_last_error() then gives the cause.
 *  - A call that makes a handle leaves it NULL when it fails. A call that destroys one takes the handle's address,
 *    clears it, and accepts a NULL handle.
 *  - Handles may be destroyed in any order. Destroying one that is already gone, with its context or through a copy of
 *    a buffer's handle, does nothing.
 *  - Arguments come in this order: the queue or object that the call works with, the outputs, the inputs, the options.
 *  - _destroy ends a handle from _create, _load or _parse, and _close ends one from _open. The result of _get belongs
 *    to the context. _count and _at go through a list, and _describe returns a handle's properties.
 *  - Options travel in a params struct. Start it from its KILN_..._INIT, or pass NULL for the defaults.
 *  - A binding that cannot compile C copies no default and no helper: every KILN_INLINE function is also exported, and
 *    every KILN_X_INIT has a twin, kiln_x_init. The twin fills the first `size` bytes of the struct with the defaults,
 *    and returns the size that the struct has in this library. With NULL it only returns that size.
 *  - Unless its comment says otherwise, a call keeps no pointer that it is given, and may run on several threads at
 *    once. A handle must not be in use while it is being destroyed.
 *  - Text is UTF-8. Names that end in an underscore, and fields called `reserved`, are not for applications.
 *
 * A program that is built against this release works with every later one, provided that it allows for these changes:
 *  - A struct that starts with `size` may grow at its end, and an older program gets the new fields' defaults. A struct
 *    that Kiln or a model owns may grow too, so never copy one. Any other struct keeps its size.
 *  - Statuses, flags and every enum except kiln_role may gain values, so give each switch a default.
 *  - The wording of messages may change.
 */
#ifndef KILN_KILN_H
#define KILN_KILN_H

#include <kiln/buffer.h>
#include <kiln/bundle.h>
#include <kiln/cache.h>
#include <kiln/context.h>
#include <kiln/device.h>
#include <kiln/fence.h>
#include <kiln/finder.h>
#include <kiln/image.h>
#include <kiln/kernel.h>
#include <kiln/ops.h>
#include <kiln/pitched.h>
#include <kiln/record.h>
#include <kiln/recorder.h>
#include <kiln/selftest.h>
#include <kiln/source.h>
#include <kiln/status.h>
#include <kiln/svm.h>
#include <kiln/tensor.h>
#include <kiln/tiles.h>
#include <kiln/tunable.h>
#include <kiln/verify.h>

#endif
