/* The descriptor of an op: all that warming up, bundles, tuning and the self-test know about it. The folder NAME
 * defines `const kn_op kn_NAME_op`, and the build lists those for lib/builtin. */
#ifndef KN_OPS_COMMON_OP_H
#define KN_OPS_COMMON_OP_H

#include "ops/common/kernels.h"
#include "ops/common/selftest.h"

#include <kiln/finder.h>
#include <kiln/ops.h>

typedef struct kn_op_program {
    const char *op; /* The name by which kiln_warm_up_ops asks for it. */
    const kn_builtin *builtin;
    /* Another op that runs with it, or zeros. A type of 0 stands for the caller's own. */
    kiln_op_spec callee;
    /* A program that holds a matrix product has a tile configuration for each of these classes of product. */
    const struct kn_gemm_class *classes;
    size_t class_count;
    /* If set, a device with double uses only the specialisations that need it. */
    bool prefers_double;
    /* If set, the input need not be a tensor, so it may be f64 on any device. */
    bool takes_host_data;
    /* If set, this names the specialisation to warm up, of those that serve a type. */
    size_t (*usual_specialization)(const kiln_device_info *device);
} kn_op_program;

typedef struct kn_op_tuning {
    kiln_status (*find)(kiln_queue *queue, kiln_findings **findings, size_t problem, const kiln_find_params *params);
    size_t problem_count;
    /* A choice serves only its problem's exact shapes, so kiln_tune searches these after the other ops' problems. */
    bool is_per_shape;
} kn_op_tuning;

typedef struct kn_op {
    const kn_op_program *programs; /* The quickest to compile comes first. */
    size_t program_count;
    const kn_selftest_check *checks;
    size_t check_count;
    kn_op_tuning tuning; /* This is zero for an op with nothing to tune. */
} kn_op;

#endif
