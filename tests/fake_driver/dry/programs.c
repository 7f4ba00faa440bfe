/* The dry device's programs and kernels, which last as long as the process. A program is a library that the command in
 * FAKE_DRY builds. Its `dry_kernels` has a line for each kernel: the name, the kinds of the arguments after a colon,
 * and 1 if the kernel writes integers to global memory. */
#include "internal.h"

#include <dlfcn.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum {
    PATH_BYTES = 4096,
    LOCAL_BYTES = 64 << 10
};

struct _cl_program { /* NOLINT(bugprone-reserved-identifier) */
    object head;
    char *source;
    void *library;
};

static cl_program CL_API_CALL create_program(cl_context context, cl_uint count, const char **texts, const size_t *sizes,
                                             cl_int *error)
{
    (void)context;
    cl_program program = dry_object(sizeof *program, error);
    size_t length = 0;
    FILE *joined = open_memstream(&program->source, &length);
    if (!joined)
        dry_fail("there is no memory");
    for (cl_uint i = 0; i < count; i++)
        fwrite(texts[i], 1, sizes && sizes[i] ? sizes[i] : strlen(texts[i]), joined);
    fclose(joined);
    return program;
}

static bool has_run(const char *const *words)
{
    char *arguments[4];
    memcpy(arguments, words, sizeof arguments);
    pid_t child = 0;
    int status = 1;
    return arguments[0] && posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}

/* The command replaces the source in the file with the library. Kiln would answer a failure with smaller groups, and
 * so with other counts. */
static cl_int CL_API_CALL build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                                        const char *options, void(CL_CALLBACK *notify)(cl_program, void *), void *user)
{
    (void)count;
    (void)devices;
    (void)notify;
    (void)user;
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "%s/kiln-dry-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    FILE *file = fdopen(mkstemp(path), "w");
    if (!file || fputs(program->source, file) < 0 || fclose(file) != 0)
        dry_fail("it cannot write a program's source");
    if (has_run((const char *[]){getenv("FAKE_DRY"), path, options, NULL}))
        program->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    unlink(path);
    if (!program->library)
        dry_fail("it cannot build a program");
    return CL_SUCCESS;
}

static cl_int CL_API_CALL get_program_info(cl_program program, INFO)
{
    return name == CL_PROGRAM_SOURCE ? ANSWER_TEXT(program->source) : CL_INVALID_VALUE;
}

static cl_int CL_API_CALL get_build_info(cl_program program, cl_device_id device, INFO)
{
    (void)program;
    (void)device;
    return name == CL_PROGRAM_BUILD_LOG ? ANSWER_TEXT("") : CL_INVALID_VALUE;
}

static cl_kernel create_kernel(void *library, const char *line)
{
    cl_kernel kernel = dry_object(sizeof *kernel, NULL);
    char kinds[MOST_ARGUMENTS + 2];
    char flag = 0;
    if (sscanf(line, "%63s %49s %c", kernel->name, kinds, &flag) != 3)
        dry_fail("it cannot read a kernel's signature");
    memcpy(kernel->kinds, kinds + 1, strlen(kinds));
    kernel->writes_integers = flag == '1';
    char symbol[2 * NAME_BYTES];
    snprintf(symbol, sizeof symbol, "dry_enter_%s", kernel->name);
    void *address = dlsym(library, symbol);
    memcpy(&kernel->enter, &address, sizeof address);
    kernel->probes = dlsym(library, "dry_probes");
    return kernel;
}

static cl_int CL_API_CALL create_kernels(cl_program program, cl_uint capacity, cl_kernel *kernels, cl_uint *count)
{
    cl_uint found = 0;
    for (const char *line = dlsym(program->library, "dry_kernels"); *line; line = strchr(line, '\n') + 1, found++)
        if (found < capacity)
            kernels[found] = create_kernel(program->library, line);
    if (count)
        *count = found;
    return CL_SUCCESS;
}

static cl_int CL_API_CALL get_kernel_info(cl_kernel kernel, INFO)
{
    if (name == CL_KERNEL_NUM_ARGS)
        return ANSWER(cl_uint, (cl_uint)strlen(kernel->kinds));
    return name == CL_KERNEL_FUNCTION_NAME ? ANSWER_TEXT(kernel->name) : CL_INVALID_VALUE;
}

static cl_int CL_API_CALL get_argument_info(cl_kernel kernel, cl_uint index, INFO)
{
    (void)kernel;
    (void)index;
    (void)name;
    answer("", 0, size, value, needed);
    return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
}

static cl_int CL_API_CALL get_group_info(cl_kernel kernel, cl_device_id device, INFO)
{
    (void)kernel;
    (void)device;
    const size_t no_group[3] = {0};
    if (name == CL_KERNEL_COMPILE_WORK_GROUP_SIZE)
        return answer(no_group, sizeof no_group, size, value, needed);
    return name == CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE ? ANSWER(size_t, 32) : ANSWER(cl_ulong, 0);
}

static cl_int CL_API_CALL set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    static void *local_memory[MOST_ARGUMENTS];
    argument *own = &kernel->arguments[index];
    char kind = kernel->kinds[index];
    if (size > (kind == 'l' ? LOCAL_BYTES : sizeof own->value))
        return CL_INVALID_ARG_SIZE;
    own->size = size;
    own->buffer = NULL;
    if (kind == 'b' && value)
        memcpy(&own->buffer, value, sizeof(cl_mem));
    if (kind == 'l' && !local_memory[index])
        local_memory[index] = dry_allocate(LOCAL_BYTES);
    const void *pointer = kind == 'l' ? local_memory[index] : own->buffer ? own->buffer->bytes : NULL;
    memcpy(own->value, kind == 'v' ? value : &pointer, kind == 'v' ? size : sizeof pointer);
    return CL_SUCCESS;
}

static cl_int CL_API_CALL keep_program(cl_program program)
{
    (void)program;
    return CL_SUCCESS;
}

static cl_int CL_API_CALL keep_kernel(cl_kernel kernel)
{
    (void)kernel;
    return CL_SUCCESS;
}

void dry_add_programs(cl_icd_dispatch *table)
{
    table->clCreateProgramWithSource = create_program;
    table->clBuildProgram = build_program;
    table->clGetProgramInfo = get_program_info;
    table->clGetProgramBuildInfo = get_build_info;
    table->clReleaseProgram = keep_program;
    table->clCreateKernelsInProgram = create_kernels;
    table->clGetKernelInfo = get_kernel_info;
    table->clGetKernelArgInfo = get_argument_info;
    table->clGetKernelWorkGroupInfo = get_group_info;
    table->clSetKernelArg = set_argument;
    table->clReleaseKernel = keep_kernel;
}
