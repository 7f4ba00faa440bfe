/* From the result of a tile to kernel values.
 *
 * Norms are summed in the order and with the rounding of the tiles' dot products. So a point's distance from itself is
 * exactly 0, and K is exactly symmetric. */

/* Far from every support vector a kernel value underflows a float, but not LIBSVM's double; and where rho is zero,
 * those values decide the class. So prediction keeps the exponent of a faint value, scaled so far down that a sum does
 * not notice it, and the vote goes back to those when it has to. */
#define FAINT_EXPONENT -72.0f
#define DOUBLE_UNDERFLOW -745.13f
#define encode_faint(exponent) (((exponent) + 750.0f) * 0x1p-126f)
#define decode_faint(value) ((value)*0x1p126f - 750.0f)

#define DEFINE_RBF(floats)                                                                                     \
    INLINE floats rbf_values(svm_rbf rbf, floats product, float row_norm, floats column_norms)                 \
    {                                                                                                          \
        floats distance = rbf.differences ? product : (row_norm + column_norms) - 2.0f * product;              \
        floats exponent = -rbf.gamma * (distance > 0.0f ? distance : (floats)0.0f);                            \
        floats value = exp_negative(exponent);                                                                 \
        if (rbf.keep_faint)                                                                                    \
            value = exponent < FAINT_EXPONENT && exponent > DOUBLE_UNDERFLOW ? encode_faint(exponent) : value; \
        return value;                                                                                          \
    }
