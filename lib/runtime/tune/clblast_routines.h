/* The two routines of CLBlast that the built-in ops offer to the finder. CLBlast is loaded only for a context that asks
 * for it. Its programs keep a context alive, so its cache is cleared when the last such context closes.
 *
 * All data is f32. Offsets and strides count elements, and nothing may reach past element 2^31 - 1 of its buffer. No
 * extent may be 0, and an output must not overlap an input. */
#ifndef KN_RUNTIME_TUNE_CLBLAST_ROUTINES_H
#define KN_RUNTIME_TUNE_CLBLAST_ROUTINES_H

#include <kiln/buffer.h>

/* Returns KILN_ERR_UNSUPPORTED, and says why, if the context has no CLBlast. The other calls then do the same. */
kiln_status kn_clblast_check(const kiln_context *context);

typedef struct kn_clblast_matrix {
    kiln_buffer *buffer; /* kn_clblast_gemm_workspace ignores this. */
    uint64_t offset;
    uint64_t stride; /* The distance between rows, or between columns if the matrix is column-major. */
    bool column_major;
} kn_clblast_matrix;

/* c[m, n] = alpha * a[m, k] x b[k, n] + beta * c */
typedef struct kn_clblast_product {
    uint64_t m, n, k;
    float alpha, beta;
    kn_clblast_matrix a, b, c;
} kn_clblast_product;

kiln_status kn_clblast_gemm_workspace(kiln_queue *queue, uint64_t *bytes, const kn_clblast_product *product);

/* The workspace has at least those bytes, and may be NULL for 0. */
kiln_status kn_clblast_gemm(kiln_queue *queue, const kn_clblast_product *product, kiln_buffer *workspace);

/* A cross-correlation of dense tensors: NCHW images with OIHW filters. Each pair is the height, then the width. */
typedef struct kn_clblast_convolution {
    uint64_t batch, channels, filters;
    uint64_t image_size[2];
    uint64_t filter_size[2];
    uint64_t padding[2]; /* The padding applies to both sides. */
    uint64_t stride[2];
    uint64_t dilation[2];
    kiln_buffer *images, *weights, *out;
    uint64_t images_offset, weights_offset, out_offset;
} kn_clblast_convolution;

/* The convolution is one kernel, and needs no workspace. */
kiln_status kn_clblast_convgemm(kiln_queue *queue, const kn_clblast_convolution *convolution);

#endif
