/* Enables sub-groups if the host defines SUB_GROUPS, and their shuffles if it defines SHUFFLE_XOR as the name of that
 * function.
 *
 * OpenCL promises only that a group's sub-groups have one size, but for the last, and that a kernel is always cut into
 * them in the same way. It does not say which items they hold, that their size is a power of two, or in which order
 * their reductions add floats. */
#pragma once

/* The pragma changes no result. Compilers that lack the macro neither need it nor know it. */
#if defined(SUB_GROUPS) && defined(cl_khr_subgroups) && __OPENCL_C_VERSION__ >= 200
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

#ifdef SHUFFLE_XOR

/* A wider sub-group counts as several, so that on PoCL too a large cluster takes both stages of a reduction. */
#define WIDEST_SHUFFLE 64u

/* Numbers a group's items so that those of a sub-group are consecutive. A kernel that shuffles shares out its work by
 * this, and never by get_local_id. */
#define item_id() (get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id())

/* Gives a power of two, such that this many item ids, starting from any multiple of it, lie in one sub-group. */
#define shuffle_width() min(get_max_sub_group_size() & -get_max_sub_group_size(), WIDEST_SHUFFLE)

#else
#define item_id() ((uint)get_local_id(0))
#endif
