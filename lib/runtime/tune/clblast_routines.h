/* The two routines of CLBlast that the ready-made ops offer to the finder. CLBlast is loaded only for a context whose
 * kiln_open_params ask for it.
 * Its programs keep a context alive, so its cache is cleared when the last context that loaded it is closed.
 *
 * All data is f32. Offsets and strides count elements, and nothing may reach past element 2^31 - 1 of its buffer. No
 * extent may be 0, and an output must not overlap an input. */
#ifndef KN_RUNTIME_TUNE_CLBLAST_ROUTINES_H
#define KN_RUNTIME_TUNE_CLBLAST_ROUTINES_H

#include <kiln/buffer.h>

/* KILN_ERR_UNSUPPORTED if the context has no CLBlast; the message says why not. The other calls then give the same. */
kiln_status kn_clblast_check(const kiln_context *context);

typedef struct kn_clblast_matrix {
    kiln_buffer *buffer; /* kn_clblast_gemm_workspace does not look at it */
    uint64_t offset;
    uint64_t stride; /* from one row to the next; or if it is column-major, from one column */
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
    uint64_t padding[2]; /* on both sides */
    uint64_t stride[2];
    uint64_t dilation[2];
    kiln_buffer *images, *weights, *out;
    uint64_t images_offset, weights_offset, out_offset;
} kn_clblast_convolution;

/* It is one kernel, and needs no workspace. */
kiln_status kn_clblast_convgemm(kiln_queue *queue, const kn_clblast_convolution *convolution);

#endif
