/* The gpu family's micro-kernel. A group is a square of work-items. It computes TILE_ROWS x TILE_COLUMNS results, and
 * each item ITEM_ROWS x ITEM_COLUMNS of them in registers.
 *
 * The tile configuration is ITEM_ROWS and ITEM_COLUMNS, which are 4 or 8, and NO_LOCAL_MEMORY or UNROLLED. The host or
 * the includer defines them. Every configuration sums in order of depth, so all give the same bits. If the includer
 * defines COLUMNS_AS_ROWS, the right operand is laid out as the left is, and not in panels.
 *
 * The two files below have one interface. An item reads ROW_LOADS rows of the left operand, and row_of_load(load) says
 * which row of the tile each is. The caller sets load_pointers.rows[load] to the row_pointer of that row. It sets the
 * right operand's COLUMN_LOADS pointers in the same way with column_of_load, or for panels with panel_pointer.
 *
 * multiply_tile gives dot products, or with `differences` squared distances. The depth must not be zero. The whole
 * group must call it, with what DECLARE_SLABS declared in the kernel. */
#pragma once

#include "matmul/accumulator_gpu.h"

#ifdef NO_LOCAL_MEMORY
#include "matmul/unstaged_gpu.h"
#else
#include "matmul/staged_gpu.h"
#endif
