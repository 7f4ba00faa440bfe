/* Shared with the host: a strided iterator over fewer than 2^31 elements of up to three tensors in step. */
#ifndef KN_CL_ITERATOR_LAYOUT_H
#define KN_CL_ITERATOR_LAYOUT_H

#define ITERATOR_AXES 8
#define ITERATOR_OPERANDS 3

/* Axis 0 is the innermost. Offsets and strides count elements. */
typedef struct kn_iterator {
    int64_t offset[ITERATOR_OPERANDS];
    /* This is not an array of arrays, because rusticl gets the size of an argument that has one wrong. */
    struct {
        int64_t of[ITERATOR_OPERANDS];
    } stride[ITERATOR_AXES];
    uint32_t size[ITERATOR_AXES];
    /* The quotient index / size is (mul_hi(index, magic) + index) >> shift. */
    uint32_t magic[ITERATOR_AXES];
    uint32_t shift[ITERATOR_AXES];
    uint32_t rank; /* at least 1 */
    uint32_t count;
} kn_iterator;

#endif
