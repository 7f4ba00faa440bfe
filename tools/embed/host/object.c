/* Joining the builds into one object, with the table that describes them. */
#include "job.h"

#include "base/file.h"

#define GENERATE "-c -w -O2 -Xclang -disable-llvm-passes -fno-addrsig -fno-stack-protector"

/* An x86 reorders instructions itself. LLVM's scheduler moves loads up until a loop that just fits the 16 vector
 * registers spills, which halves the speed of a matrix product. */
#define KEEP_ORDER " -mllvm -enable-misched=false"

static void print_string(kn_bytes *code, const char *text)
{
    kn_bytes_print(code, "\"");
    for (; *text; text++)
        kn_bytes_print(code, "\\%o", (unsigned char)*text);
    kn_bytes_print(code, "\"");
}

static void print_builds(kn_bytes *code, const embed_job *job)
{
    for (size_t i = 0; i < job->build_count; i++)
        kn_bytes_print(code, "%s", job->builds[i].table.data);
    kn_bytes_print(code, "static const host_build builds[] = {\n");
    for (size_t i = 0; i < job->build_count; i++) {
        const embed_build *build = &job->builds[i];
        kn_bytes_print(code, "{");
        print_string(code, build->options.data);
        kn_bytes_print(code, ", ");
        print_string(code, build->log.data);
        kn_bytes_print(code, ", kernels_%zu, %zu, %d},\n", i, build->kernel_count, (int)build->level);
    }
    kn_bytes_print(code, "};\n");
}

static kiln_status write_table(const embed_job *job, const char *path)
{
    const char *symbol = job->request->symbol;
    kn_bytes code = {0};
    kn_bytes_print(&code, "typedef __UINT32_TYPE__ uint32_t;\ntypedef __UINT64_TYPE__ uint64_t;\n"
                          "#define HIDDEN __attribute__((visibility(\"hidden\")))\n");
    kn_bytes_append(&code, embed_layout_h.text, embed_layout_h.length);
    print_builds(&code, job);
    kn_bytes_print(&code, "HIDDEN host_code %s" EMBED_HOST_SUFFIX " = {HOST_CODE_VERSION, %zu, builds, {", symbol,
                   job->build_count);
    for (size_t i = 0; i < KN_HASH_BYTES; i++)
        kn_bytes_print(&code, "%u, ", job->builds[0].key.text_hash.bytes[i]);
    /* 101 is the earliest priority that a program may have, so that its own constructors can use the kernels. */
    kn_bytes_print(&code,
                   "}};\nvoid kiln_host_code_add(void *);\n"
                   "__attribute__((constructor(101))) static void add(void) { kiln_host_code_add(&%s" EMBED_HOST_SUFFIX
                   "); }\n",
                   symbol);
    return kn_save_text(path, &code);
}

/* Each function of the builds names its own instruction set, so one run of the code generator serves all. */
kiln_status embed_link_object(const embed_job *job, const char *path)
{
    const embed_path table = embed_path_of(job, 0, "-table.c");
    KILN_TRY(write_table(job, table.text));
    embed_path *files = NULL;
    KILN_TRY(KN_NEW(files, job->build_count));
    kn_bytes arguments = {0};
    for (size_t i = 0; i < job->build_count; i++) {
        files[i] = embed_path_of(job, i, ".bc");
        const char *const linking[] = {"-Xclang", "-mlink-bitcode-file", "-Xclang", files[i].text};
        kn_bytes_append(&arguments, linking, sizeof linking);
    }
    const char *const last[] = {table.text, "-o", path, NULL};
    kn_bytes_append(&arguments, last, sizeof last);
    kiln_status status = kn_bytes_status(&arguments);
    if (status == KILN_OK)
        status = embed_run_clang(job, (void *)arguments.data, job->is_x86 ? GENERATE KEEP_ORDER : GENERATE, NULL);
    free(arguments.data);
    free(files);
    return status;
}
