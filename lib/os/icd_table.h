/* The Khronos header of a driver's table of functions. On Windows it would bring in Direct3D and <windows.h>, with
 * macros such as `far` and `min`. Told that this is not Windows, it gives those entries as plain pointers, and the
 * table keeps its layout. */
#ifndef KN_OS_ICD_TABLE_H
#define KN_OS_ICD_TABLE_H

/* These must still see the system, for its calling convention. */
#include <CL/cl.h>
#include <CL/cl_egl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

#pragma push_macro("_WIN32")
#undef _WIN32
#include <CL/cl_icd.h>
#pragma pop_macro("_WIN32")

#endif
