/* One build on its way from clang's IR to host code.
 *
 * Clang gives unoptimised IR, into which it has linked the built-in functions that the source calls. That is read as a
 * module, and printed again in a form that a processor can run, followed by an entry for each kernel. LLVM's optimiser
 * then inlines the kernel into the entry's loops, and vectorises those. */
#ifndef EMBED_HOST_MODULE_H
#define EMBED_HOST_MODULE_H

#include "compilers/ir.h"

#include <stdint.h>

#include "host/layout.h"

/* The built-in functions call these two, which the rewriting supplies. */
#define EMBED_ITEM "@__kiln_item"
#define EMBED_BARRIER "@__kiln_barrier"

/* They give this prefix to the C library's functions, so that no function of the source's can take their place. */
#define EMBED_C_PREFIX "@__kiln_c_"

/* A function, or a variable that is declared `local` or `extern`. An alias counts as a declaration. */
typedef struct embed_symbol {
    kn_word name; /* With its @. */
    kn_word line;
    kn_word type;     /* A local variable's type. It is empty for a function. */
    size_t slot;      /* A local variable's place among those of the module. */
    const char *body; /* The line after a function's first. It is NULL for a declaration. */
    kn_bytes uses;    /* A pointer to each symbol that the body names, once. */
    bool is_kernel;
    bool takes_item; /* The function gets the work-item as a last parameter, since it or a callee needs that. */
    bool has_barrier;
    bool is_reached;
} embed_symbol;

typedef struct embed_module {
    const char *text;
    embed_symbol *symbols; /* They are sorted by name. */
    size_t count;
    size_t local_count;
    bool has_opaque_pointers; /* LLVM 15 and later spell every pointer type `ptr`. */
    bool has_barrier;
} embed_module;

/* module.c */

/* The module points into the text. Release it whether or not this succeeds. */
kiln_status embed_module_read(embed_module *module, const char *text);
void embed_module_release(embed_module *module);

embed_symbol *embed_module_find(const embed_module *module, kn_word name);

/* Sets `is_reached` in the kernel and in all that it uses, and clears it in the rest. NULL stands for all kernels. */
void embed_module_reach(embed_module *module, embed_symbol *kernel);

/* Returns a function or a variable that a kernel needs and that nothing defines, or NULL. */
const embed_symbol *embed_module_missing(embed_module *module);

/* Returns a function that cannot be inlined and has a barrier, or NULL. OpenCL C forbids all recursion. */
const embed_symbol *embed_module_recursive_barrier(embed_module *module);

/* Returns the text between the parentheses of a function's first line. */
kn_word embed_parameters_of(const embed_symbol *function);

/* Returns a function's attributes in quotes, which say what the processor has. */
kn_word embed_target_attributes(const embed_module *module, const embed_symbol *function);

/* rewrite.c */

/* Leaves out the functions that are not reached. */
void embed_print_module(kn_bytes *out, const embed_module *module);

/* operands.c. Prints the name that the rewriting gives to a function or a variable. */
void embed_print_name(kn_bytes *out, kn_word name);

/* entry.c. The entry of a kernel is the function PREFIX_run, and its host_kernel's sizes are PREFIX_sizes. */

void embed_print_entry(kn_bytes *out, embed_module *module, embed_symbol *kernel, const char *prefix);

/* Prints what all the entries of a module use. */
void embed_print_entry_declarations(kn_bytes *out, const embed_module *module);

/* coroutine.c. Each work-item of a kernel with a barrier is a coroutine. LLVM lets only the coroutine itself suspend,
 * so it is first written with stand-ins for LLVM's intrinsics, which are replaced once all is inlined into it. */

void embed_print_barrier(kn_bytes *out);

/* These print the lines of a coroutine that come before and after the call of its kernel. */
void embed_print_coroutine_start(kn_bytes *out);
void embed_print_coroutine_end(kn_bytes *out);

/* Prints the blocks of an entry that follow `started`, and resume the work-items until all have ended. */
void embed_print_resuming(kn_bytes *out);

void embed_finish_coroutines(kn_bytes *out, const char *inlined, bool has_opaque_pointers);

#define EMBED_COROUTINE_ATTRIBUTES "noinline \"kiln-coroutine\""

/* signature.c */

typedef struct embed_parameter {
    host_takes takes;
    kn_word type;    /* The type of the parameter in the IR. */
    kn_word pointee; /* For a struct, the type that the parameter points to. It is empty otherwise. */
    kn_word passing; /* The attributes that a call must repeat. */
    char name[256];
    char source_type[256];
    char base_type[256];
} embed_parameter;

/* Appends an embed_parameter for each of the kernel's. */
void embed_read_parameters(kn_bytes *parameters, const embed_module *module, const embed_symbol *kernel);

/* Gives zeros if the kernel takes any local size. */
void embed_read_required_group(unsigned long group[3], const embed_module *module, const embed_symbol *kernel);

/* Prints C: to `declarations` what the kernel's host_kernel refers to, and to `row` its initialiser. */
void embed_print_kernel(kn_bytes *declarations, kn_bytes *row, const embed_module *module, const embed_symbol *kernel,
                        const char *prefix);

#endif
