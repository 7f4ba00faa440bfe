/* Shared with the host: a walk over fewer than 2^31 elements of up to three tensors in step. */
#ifndef KN_CL_WALK_LAYOUT_H
#define KN_CL_WALK_LAYOUT_H

#define WALK_AXES 8
#define WALK_OPERANDS 3

/* Axis 0 is the innermost. Offsets and strides count elements. */
typedef struct kn_walk {
    int64_t offset[WALK_OPERANDS];
    /* Not an array of arrays: rusticl gets the size of an argument that has one wrong. */
    struct {
        int64_t of[WALK_OPERANDS];
    } stride[WALK_AXES];
    uint32_t size[WALK_AXES];
    /* index / size is (mul_hi(index, magic) + index) >> shift */
    uint32_t magic[WALK_AXES];
    uint32_t shift[WALK_AXES];
    uint32_t rank; /* at least 1 */
    uint32_t count;
} kn_walk;

#endif
