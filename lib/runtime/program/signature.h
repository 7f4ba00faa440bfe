/* What each argument of a kernel takes. A driver tells this only of a program built from source, so it is stored with
 * the binary. docs/formats.md has the text. */
#ifndef KN_RUNTIME_PROGRAM_SIGNATURE_H
#define KN_RUNTIME_PROGRAM_SIGNATURE_H

#include "base/memory.h"
#include "runtime/driver/opencl.h"

#include <kiln/kernel.h>

/* The values are those of the stored text. */
typedef enum kn_parameter_kind {
    KN_TAKES_ANYTHING = 0, /* The driver gave no information. */
    KN_TAKES_BUFFER = 1,
    KN_TAKES_LOCAL = 2,
    KN_TAKES_VALUE = 3, /* Only the size of such a value is checked. */
    KN_TAKES_IMAGE = 4, /* The image's access is not known. */
    KN_TAKES_SAMPLER = 5,
    KN_TAKES_INTEGERS = 6, /* The parameter is an integer, or a vector of them. */
    KN_TAKES_FLOAT = 7,
    KN_TAKES_FLOAT_VECTOR = 8,
    KN_TAKES_READ_ONLY_IMAGE = 9,
    KN_TAKES_WRITE_ONLY_IMAGE = 10,
    KN_TAKES_READ_WRITE_IMAGE = 11
} kn_parameter_kind;

typedef struct kn_parameter {
    kn_parameter_kind kind;
    uint32_t bytes; /* The size of a value, or 0 if it is not known. */
    char type[64];
    char name[64];
} kn_parameter;

/* Sets the kind and the size from the type, the kind that its address space suggests, and its access qualifier. That is
 * spelt as in OpenCL C, or is "none". */
void kn_parameter_classify(kn_parameter *parameter, kn_parameter_kind by_space, const char *access);

/* Tells whether the parameter is a struct or a typedef whose size is yet to be found. */
bool kn_parameter_is_unmeasured(const kn_parameter *parameter);

kiln_status kn_parameter_query(kn_parameter *parameter, const kn_cl *cl, cl_kernel kernel, cl_uint index);

/* The result points to the parameter's texts, and to the kernel's name. */
kiln_kernel_parameter kn_parameter_describe(const kn_parameter *parameter, const char *kernel);

void kn_parameters_print(kn_bytes *text, const char *kernel, const kn_parameter *parameters, size_t count);

/* Fills in the kernel's parameters from text that has those of a whole program. */
kiln_status kn_parameters_parse(kn_parameter *parameters, size_t count, const char *kernel, kn_bytes *text);

#endif
