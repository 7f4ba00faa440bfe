/* The CLBlast calls of a build that lacks CLBlast's header. They all fail with KILN_ERR_UNSUPPORTED. */
#include "runtime/tune/clblast.h"

#include "runtime/core/context.h"

kiln_status kn_clblast_load(kiln_context *context, const char *path)
{
    (void)context;
    (void)path;
    return KN_FAIL(KILN_ERR_UNSUPPORTED, "this Kiln was built without CLBlast's header");
}

void kn_clblast_release(kiln_context *context)
{
    (void)context;
}

kiln_status kn_clblast_check(const kiln_context *context)
{
    KN_REQUIRE("CLBlast", context);
    return KN_FAIL(KILN_ERR_UNSUPPORTED, "%s", context->clblast_error);
}

kiln_status kn_clblast_gemm_workspace(kiln_queue *queue, uint64_t *bytes, const kn_clblast_product *product)
{
    KN_REQUIRE("CLBlast", bytes);
    *bytes = 0;
    return kn_clblast_gemm(queue, product, NULL);
}

kiln_status kn_clblast_gemm(kiln_queue *queue, const kn_clblast_product *product, kiln_buffer *workspace)
{
    (void)product;
    (void)workspace;
    return kn_clblast_check(kiln_queue_context(queue));
}

kiln_status kn_clblast_convgemm(kiln_queue *queue, const kn_clblast_convolution *convolution)
{
    (void)convolution;
    return kn_clblast_check(kiln_queue_context(queue));
}
