/* Computing lines of kernel values, and adding them up. */

DEFINE_RBF(float4)

/* A work-item owns a point. `panels` may be null. */
GROUP_KERNEL void svm_pack(global float *panels, global float *norms, const global float4 *points, uint depth,
                           uint count)
{
    uint point = get_global_id(0);
    if (point >= count)
        return;
    points += (size_t)point * (depth / 4);
    size_t column = (size_t)(point / PANEL) * depth * PANEL + point % PANEL;
    float sum = 0;
    for (uint k = 0; k < depth; k += 4) {
        float4 quad = points[k / 4];
        const float values[] = {quad.x, quad.y, quad.z, quad.w};
#pragma unroll
        for (uint i = 0; i < 4; i++) {
            sum = multiply_add(values[i], values[i], sum);
            if (panels)
                panels[column + (size_t)(k + i) * PANEL] = values[i];
        }
    }
    norms[point] = sum;
}

INLINE void compute_lines(global float *pool, svm_block block, uint first_column, uint first_request, uint request_step,
                          const global svm_request *requests, const global float *rows, const global float *row_norms,
                          const global float *panels, const global float *column_norms, svm_rbf rbf,
                          local slabs *shared)
{
    requests += block.first_request;
    for (uint first = first_request; first < block.request_count; first += request_step) {
        feeds from;
#pragma unroll
        for (uint load = 0; load < LOADS; load++) {
            uint row = requests[min(first + feed_row(load), block.request_count - 1)].row;
            from.rows[load] = row_feed(rows + (size_t)row * rbf.depth, load);
            from.columns[load] =
                column_feed(panels, rbf.depth, block.first + first_column, block.first + block.width, load);
        }
        tile result;
        multiply_tile(&result, shared, &from, rbf.depth, rbf.differences);
#pragma unroll
        for (uint r = 0; r < 8; r++) {
            svm_request request = requests[min(first + result_row(r), block.request_count - 1)];
#pragma unroll
            for (uint c = 0; c < 2; c++) {
                uint column = first_column + result_column(c);
                if (first + result_row(r) < block.request_count && column < block.width)
                    *(global float4 *)(pool + block.lines + (size_t)request.slot * block.width + column) =
                        rbf_values(rbf, result.sums[r][c], row_norms[request.row],
                                   *(const global float4 *)(column_norms + block.first + column));
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

/* A group owns a strip, and every `parts`-th tile of its block's requests. There is a kernel for each way to find
 * distances, since one with both would need the registers of both. */
#define DEFINE_LINES_KERNEL(name, use_differences)                                                             \
    GROUP_KERNEL void name(global float *pool, const global svm_block *blocks, const global svm_strip *strips, \
                           const global svm_request *requests, const global float *rows,                       \
                           const global float *row_norms, const global float *panels,                          \
                           const global float *column_norms, svm_rbf rbf, uint parts)                          \
    {                                                                                                          \
        local slabs shared;                                                                                    \
        uint strip_count = (uint)get_num_groups(0) / parts;                                                    \
        svm_strip strip = strips[(uint)get_group_id(0) % strip_count];                                         \
        rbf.differences = use_differences;                                                                     \
        compute_lines(pool, blocks[strip.block], strip.column, (uint)get_group_id(0) / strip_count * TILE,     \
                      parts * TILE, requests, rows, row_norms, panels, column_norms, rbf, &shared);            \
    }

DEFINE_LINES_KERNEL(svm_lines_by_products, false)
DEFINE_LINES_KERNEL(svm_lines_by_differences, true)

#define TERM_BATCH (GROUP < 16 ? GROUP : 16)

/* The lines are far apart in memory, so a batch of values is loaded before any of it is used. The last batch is
 * filled up with terms of weight zero: behind a branch, compilers put each load back beside its use. */
INLINE wide add_terms(wide total, const global float *column, local const ulong *starts, local const wide *weights,
                      uint count)
{
    for (uint first = 0; first < count; first += TERM_BATCH) {
        float values[TERM_BATCH];
#pragma unroll
        for (uint t = 0; t < TERM_BATCH; t++)
            values[t] = column[starts[first + t]];
#pragma unroll
        for (uint t = 0; t < TERM_BATCH; t++)
            total = wide_add_product(total, weights[first + t], values[t]);
    }
    return total;
}

/* A group owns a piece, and an item one of its columns. */
GROUP_KERNEL void svm_add_lines(global wide *sums, const global svm_piece *pieces, const global svm_list *lists,
                                const global svm_term *terms, const global float *pool, const global svm_block *blocks,
                                const global uint *slot_of, uint row_count)
{
    local ulong starts[GROUP];
    local wide weights[GROUP];
    svm_piece piece = pieces[get_group_id(0)];
    svm_list list = lists[piece.list];
    svm_block block = blocks[piece.block];
    uint column = piece.column + get_local_id(0);
    bool inside = column < block.width && list.count > 0;
    wide total = inside ? sums[piece.sums + column] : wide_from(0.0f);
    for (uint first = 0; first < list.count; first += GROUP) {
        uint count = min(list.count - first, (uint)GROUP);
        svm_term term = terms[list.first + first + min((uint)get_local_id(0), count - 1)];
        starts[get_local_id(0)] =
            block.lines + (ulong)slot_of[(size_t)piece.block * row_count + term.row] * block.width;
        weights[get_local_id(0)] = get_local_id(0) < count ? term.weight : wide_from(0.0f);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (inside)
            total = add_terms(total, pool + column, starts, weights, count);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (inside)
        sums[piece.sums + column] = total;
}

/* Copies K(set, set) out of the cache. A group owns a row of one tile. */
GROUP_KERNEL void svm_gather_tiles(global float *tiles, const global float *pool, const global svm_block *blocks,
                                   const global uint *slot_of, const global uint2 *block_ids,
                                   const global uint *members, const global uint *active, uint set_size, uint row_count)
{
    uint problem = (uint)get_group_id(0) / set_size;
    if (!active[problem] || members[get_group_id(0)] == SVM_NONE)
        return;
    sides both = sides_of(block_ids[problem], blocks, slot_of, row_count);
    long first_origin = line_origin(&both, 0, members[get_group_id(0)]);
    long second_origin = line_origin(&both, 1, members[get_group_id(0)]);
    for (uint j = get_local_id(0); j < set_size; j += GROUP) {
        uint column = members[problem * set_size + j];
        tiles[get_group_id(0) * set_size + j] =
            column == SVM_NONE ? 0.0f : pool[(on_second_side(&both, column) ? second_origin : first_origin) + column];
    }
}
