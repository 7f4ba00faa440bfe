/* CLBlast's library in a build that lacks its header. It can never be opened. */
#include "runtime/tune/clblast_library.h"

#include "runtime/common/query.h"

kiln_status kn_clblast_library_open(kn_clblast_library **library, const char *path)
{
    KN_IGNORE(library, path);
    return KN_FAIL(KILN_ERR_UNSUPPORTED, "this Kiln was built without CLBlast's header");
}

void kn_clblast_library_close(kn_clblast_library **library)
{
    (void)library;
}

cl_int kn_clblast_library_run(const kn_clblast_library *library, cl_command_queue queue, const kn_clblast_call *call,
                              const cl_mem *buffers, cl_event *event, uint64_t *bytes)
{
    KN_IGNORE(library, queue, call, buffers, event, bytes);
    return CL_INVALID_OPERATION;
}
