/* From the result of a tile to kernel values.
 *
 * Norms are summed in the order and with the rounding of the tiles' dot products. So a point's distance from itself is
 * exactly 0, and K is exactly symmetric. */

#define DEFINE_RBF(floats)                                                                        \
    INLINE floats rbf_values(svm_rbf rbf, floats product, float row_norm, floats column_norms)    \
    {                                                                                             \
        floats distance = rbf.differences ? product : (row_norm + column_norms) - 2.0f * product; \
        return exp_negative(-rbf.gamma * (distance > 0.0f ? distance : (floats)0.0f));            \
    }
