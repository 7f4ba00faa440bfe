/* Kiln: compute on whatever OpenCL device the user has.
 *
 * Rules that hold for every header:
 *  - A call that can fail returns a kiln_status, and kiln_last_error() then gives the cause.
 *  - A call that makes a handle leaves it NULL when it fails. A call that ends one takes the handle's address, clears
 *    it, and accepts a NULL handle.
 *  - Options travel in a params struct. Start it from its KILN_..._INIT, or pass NULL for the defaults.
 *  - Unless its comment says otherwise, a call keeps no pointer that it is given, and may run on several threads at
 *    once. A handle must not be in use while it is being ended.
 *  - Text is UTF-8.
 */
#ifndef KILN_KILN_H
#define KILN_KILN_H

#include <kiln/buffer.h>
#include <kiln/bundle.h>
#include <kiln/cache.h>
#include <kiln/clblast.h>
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
