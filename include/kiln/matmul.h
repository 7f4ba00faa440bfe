/* The matrix product. ops.h has the rules that hold for every op. */
#ifndef KILN_MATMUL_H
#define KILN_MATMUL_H

#include <kiln/finder.h>
#include <kiln/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_matmul_params {
    size_t size;
    float alpha;
    float beta; /* With 0, the default, the old contents of `out` are not read. `alpha` defaults to 1. */
    bool transpose_a;
    bool transpose_b;
    bool reserved[6];
} kiln_matmul_params;

#define KILN_MATMUL_PARAMS_INIT                                                                              \
    {                                                                                                        \
        KILN_FIELD_(size, sizeof(kiln_matmul_params)), KILN_FIELD_(alpha, 1), KILN_FIELD_(beta, 0),          \
            KILN_FIELD_(transpose_a, false), KILN_FIELD_(transpose_b, false), KILN_FIELD_(reserved, {false}) \
    }
KILN_API size_t kiln_matmul_params_init(kiln_matmul_params *params, size_t size);

/* Computes out[m, n] = alpha * a[m, k] x b[k, n] + beta * out, in f32. An input that is to be transposed has its
 * extents the other way round. */
KILN_API kiln_status kiln_matmul(kiln_queue *queue, const kiln_tensor *out, const kiln_tensor *a, const kiln_tensor *b,
                                 const kiln_matmul_params *params);
KILN_API kiln_status kiln_matmul_check(const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *a,
                                       const kiln_tensor *b, const kiln_matmul_params *params);

/* Tries each tile configuration of the product on seeded operands of this size, as kiln_find does. The caller destroys
 * the findings. The choice then serves every product of the same class, including those within a convolution. A product
 * has "few rows" or "few columns" if the lesser of m and n is at most 64, and is otherwise "small" or, from 2^20
 * results, "large". Kiln's tile configurations all give the same bits. CLBlast is a candidate too; if chosen, it serves
 * kiln_matmul wherever each matrix has dense rows or columns. */
KILN_API kiln_status kiln_matmul_find(kiln_queue *queue, kiln_findings **findings, int64_t m, int64_t k, int64_t n,
                                      const kiln_find_params *params);

#ifdef __cplusplus
}
#endif

#endif
