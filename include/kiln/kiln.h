/* Kiln: compute on whatever OpenCL device the user has.
 *
 * Rules that hold for every header:
 *  - A call that can fail returns a kiln_status, and kiln_last_error() then gives the cause.
 *  - A call that makes a handle leaves it NULL when it fails. A call that ends one takes the handle's address, clears
 *    it, and accepts a NULL handle.
 *  - Handles may be ended in any order. Ending one that has already ended, with its context or as a copy of a buffer's
 *    handle, does nothing.
 *  - The arguments are the queue or object that the call works with, then the outputs, the inputs, and the options.
 *  - A handle that is got with _create, _load or _parse is ended with _destroy; with _open, _close. What _get gives
 *    belongs to the context. _count and _at go through a list, and _describe gives a handle's facts.
 *  - Options travel in a params struct. Start it from its KILN_..._INIT, or pass NULL for the defaults.
 *  - Unless its comment says otherwise, a call keeps no pointer that it is given, and may run on several threads at
 *    once. A handle must not be in use while it is being ended.
 *  - Text is UTF-8. A name that ends in an underscore, and a field called `reserved`, are not for applications.
 *
 * A program that is built against this release works with every later one. For that:
 *  - A struct that starts with `size` may grow at its end, where an older program gets the defaults. So may one whose
 *    comment says that Kiln or a model owns it, so never copy one of those. Any other struct keeps its size.
 *  - Enums and flags may gain values, and statuses too, but for kiln_role. Give a switch a default.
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

#endif
