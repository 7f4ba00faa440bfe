/* What each argument of a kernel takes. A driver tells this only of a program built from source, so it is stored with
 * the binary. docs/formats.md has the text. */
#ifndef KN_RUNTIME_PROGRAM_SIGNATURE_H
#define KN_RUNTIME_PROGRAM_SIGNATURE_H

#include "base/memory.h"
#include "runtime/driver/opencl.h"

#include <kiln/kernel.h>

/* The values are those of the stored text. */
typedef enum kn_parameter_kind {
    KN_TAKES_ANYTHING = 0, /* the driver would not say */
    KN_TAKES_BUFFER = 1,
    KN_TAKES_LOCAL = 2,
    KN_TAKES_VALUE = 3, /* of which only the size is checked */
    KN_TAKES_IMAGE = 4, /* of unknown access */
    KN_TAKES_SAMPLER = 5,
    KN_TAKES_INTEGERS = 6, /* one, or a vector of them */
    KN_TAKES_FLOAT = 7,
    KN_TAKES_FLOAT_VECTOR = 8,
    KN_TAKES_READ_ONLY_IMAGE = 9,
    KN_TAKES_WRITE_ONLY_IMAGE = 10,
    KN_TAKES_READ_WRITE_IMAGE = 11
} kn_parameter_kind;

typedef struct kn_parameter {
    kn_parameter_kind kind;
    uint32_t bytes; /* of a value; 0 if not known */
    char type[64];
    char name[64];
} kn_parameter;

/* Sets the kind and the size from the type, what its address space suggests, and its access qualifier,
 * which is spelt as in OpenCL C, or "none". */
void kn_parameter_classify(kn_parameter *parameter, kn_parameter_kind by_space, const char *access);

/* A struct or a typedef whose size is yet to be found. */
bool kn_parameter_is_unmeasured(const kn_parameter *parameter);

/* For such a parameter, the first appends a constant expression of OpenCL C, and the second takes its value. */
void kn_parameter_print_measure(kn_bytes *text, const kn_parameter *parameter);
void kn_parameter_take_measure(kn_parameter *parameter, uint32_t value);

kiln_status kn_parameter_query(kn_parameter *parameter, const kn_cl *cl, cl_kernel kernel, cl_uint index);

void kn_parameters_print(kn_bytes *text, const char *kernel, const kn_parameter *parameters, size_t count);

/* Fills in the kernel's parameters from text that has those of a whole program. */
kiln_status kn_parameters_parse(kn_parameter *parameters, size_t count, const char *kernel, kn_bytes *text);

#endif
