/* The built-in functions of OpenCL C 1.2, for the host device.
 *
 * kiln-embed compiles this file without clang's declarations of the built-in functions, and links it into a program.
 * It defines USES_<name> as 1 for each function that the program may call, and the preprocessor leaves out the others.
 * Only clang compiles this folder, and only for a processor, so it may test the target's macros. */

#include "host/define.h"

#include "host/half.h"
#include "host/intrinsics.h"
#include "host/item.h"
#include "host/rounding.h"

#include "host/arithmetic.h"
#include "host/atomics.h"
#include "host/convert.h"
#include "host/fma.h"
#include "host/geometric.h"
#include "host/image.h"
#include "host/integer.h"
#include "host/load_store.h"
#include "host/maths.h"
#include "host/native.h"
#include "host/printf.h"
#include "host/relational.h"
#include "host/work_item.h"
