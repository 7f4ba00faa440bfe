/* What an application can ask about a built program: its log, its kernels, and their limits and signatures. */
#include "runtime/program/program.h"

#include "runtime/preprocessor/file_access.h"

size_t kiln_program_kernel_count(const kiln_program *program)
{
    const kn_program *state = kn_handle_object(program);
    return state ? state->executable.kernel_count : 0;
}

kiln_kernel *kiln_program_kernel_at(kiln_program *program, size_t index)
{
    const kn_program *state = kn_handle_object(program);
    return state && index < state->executable.kernel_count ? &state->executable.kernels[index] : NULL;
}

const kiln_kernel_info *kiln_kernel_describe(const kiln_kernel *kernel)
{
    return kernel ? &kernel->info : NULL;
}

kiln_status kiln_program_log(kiln_program *program, const char **log)
{
    KN_REQUIRE("get log", log);
    *log = NULL;
    kn_program *state = NULL;
    KN_RESOLVE("get log", state, program);
    kn_executable *executable = &state->executable;
    kn_lock(&state->context->lock);
    kiln_status status = executable->shown_log
                             ? KILN_OK
                             : kn_build_key_show_log(&executable->shown_log, &state->build_key, executable->log);
    *log = executable->shown_log;
    kn_unlock(&state->context->lock);
    return status;
}

bool kn_build_key_print_for_analysis(kn_bytes *text, const kn_build_key *build_key, const char *platform)
{
    kn_build_key_print_with_options(text, build_key);
    return !strstr(build_key->options, "++") && !kn_build_variables_have(platform, "-D") &&
           !kn_build_variables_have(platform, "-i") &&
           !kn_text_has(build_key->source.text, build_key->source.length, KN_PP_DRIVER_INCLUDE_END);
}
