/* The matrix product by CLBlast. */
#include "ops/matmul/matmul.h"

/* One stride must be 1, and the other must keep the lines apart. That of an axis with one element does not matter. */
static kiln_status take_matrix(kn_clblast_matrix *matrix, const kiln_tensor *tensor)
{
    for (int inner = 1; inner >= 0; inner--) {
        int64_t length = tensor->shape[inner];
        int64_t stride = tensor->shape[1 - inner] == 1 ? length : tensor->strides[1 - inner];
        if (length > 0 && tensor->shape[1 - inner] > 0 && (length == 1 || tensor->strides[inner] == 1) &&
            stride >= length) {
            *matrix = (kn_clblast_matrix){tensor->buffer, (uint64_t)tensor->offset, (uint64_t)stride, inner == 0};
            return KILN_OK;
        }
    }
    return KN_FAIL(KILN_ERR_UNSUPPORTED, "matmul: CLBlast takes only matrices with dense rows or dense columns");
}

kiln_status kn_clblast_matmul_of(kn_clblast_matmul *product, kiln_queue *queue, const kiln_tensor *out,
                                 const kiln_tensor *a, const kiln_tensor *b, const kiln_matmul_params *params)
{
    kn_clblast_product *call = &product->call;
    *call = (kn_clblast_product){.m = (uint64_t)a->shape[0],
                                 .n = (uint64_t)b->shape[1],
                                 .k = (uint64_t)a->shape[1],
                                 .alpha = params->alpha,
                                 .beta = params->beta};
    KILN_TRY(take_matrix(&call->a, a));
    KILN_TRY(take_matrix(&call->b, b));
    KILN_TRY(take_matrix(&call->c, out));
    return kn_clblast_gemm_workspace(queue, &product->workspace_bytes, call);
}

bool kn_clblast_is_chosen(kiln_context *context, const kn_gemm_class *products)
{
    if (kn_clblast_check(context) != KILN_OK)
        return false;
    const kiln_find_key key = kn_gemm_key(products);
    kiln_choice_params params = KILN_CHOICE_PARAMS_INIT;
    params.requirements = KILN_FIND_DETERMINISTIC;
    char name[KILN_CANDIDATE_NAME_BYTES];
    return kiln_choice_get(context, name, &key, &params) == KILN_OK && strcmp(name, KN_CLBLAST_NAME) == 0;
}

kiln_status kn_clblast_multiply(kiln_queue *queue, const kn_clblast_matmul *product)
{
    kiln_buffer *scratch = NULL;
    if (product->workspace_bytes > 0)
        KILN_TRY(kiln_scratch_borrow(queue, &scratch, product->workspace_bytes));
    kiln_status status = kn_clblast_gemm(queue, &product->call, scratch);
    kiln_scratch_return(queue, &scratch);
    return status;
}
