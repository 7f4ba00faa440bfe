/* Building with comgr, which is the compiler of AMD's own OpenCL driver. This prints the assembly. */
#include "gpu_build.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The numbers and types of amd_comgr.h, which few machines have. */
enum {
    LANGUAGE_OPENCL_1_2 = 1,
    LANGUAGE_OPENCL_2_0 = 2,
    DATA_SOURCE = 1,
    DATA_LOG = 5,
    ADD_HEADERS_ACTION = 1
};

typedef struct handle {
    uint64_t value;
} handle;

typedef struct comgr {
    void (*get_version)(size_t *major, size_t *minor);
    int (*create_data)(int kind, handle *data);
    int (*set_data)(handle data, size_t size, const char *bytes);
    int (*set_data_name)(handle data, const char *name);
    int (*get_data)(handle data, size_t *size, char *bytes);
    int (*create_data_set)(handle *set);
    int (*data_set_add)(handle set, handle data);
    int (*action_data_get_data)(handle set, int kind, size_t index, handle *data);
    int (*create_action_info)(handle *info);
    int (*action_info_set_isa_name)(handle info, const char *name);
    int (*action_info_set_language)(handle info, int language);
    int (*action_info_set_logging)(handle info, bool logging);
    int (*action_info_set_option_list)(handle info, char **options, size_t count);
    int (*do_action)(int action, handle info, handle input, handle output);
    int compile_action; /* Version 3 has renumbered these two. */
    int assembly_action;
} comgr;

static bool find_call(void *call, void *library, const char *name)
{
    void *address = dlsym(library, name);
    memcpy(call, &address, sizeof address);
    return address != NULL;
}

#define FIND(name) find_call(&amd->name, library, "amd_comgr_" #name)

static bool open_comgr(comgr *amd)
{
    static const char *const names[] = {"libamd_comgr.so.3", "libamd_comgr.so.2", "/opt/rocm/lib/libamd_comgr.so.3",
                                        "/opt/rocm/lib/libamd_comgr.so.2"};
    void *library = NULL;
    for (size_t i = 0; i < sizeof names / sizeof *names && !library; i++)
        library = dlopen(names[i], RTLD_NOW);
    if (!library)
        return fail_with("cannot load libamd_comgr.so.3 or libamd_comgr.so.2", "");
    if (!(FIND(get_version) && FIND(create_data) && FIND(set_data) && FIND(set_data_name) && FIND(get_data) &&
          FIND(create_data_set) && FIND(data_set_add) && FIND(action_data_get_data) && FIND(create_action_info) &&
          FIND(action_info_set_isa_name) && FIND(action_info_set_language) && FIND(action_info_set_logging) &&
          FIND(action_info_set_option_list) && FIND(do_action)))
        return fail_with("this comgr lacks a function: ", dlerror());
    size_t major = 0;
    amd->get_version(&major, &(size_t){0});
    amd->compile_action = major < 3 ? 15 : 12;
    amd->assembly_action = major < 3 ? 7 : 5;
    return true;
}

static bool print_data(const comgr *amd, handle set, int kind)
{
    handle data;
    size_t size = 0;
    if (amd->action_data_get_data(set, kind, 0, &data) != 0 || amd->get_data(data, &size, NULL) != 0)
        return false;
    char *text = calloc(size + 1, 1);
    bool got = text && amd->get_data(data, &size, text) == 0;
    if (got)
        fprintf(stderr, "%s\n", text);
    free(text);
    return got;
}

/* Replaces the set with the action's results. */
static bool act(const comgr *amd, int action, handle info, handle *set)
{
    handle input = *set;
    if (amd->create_data_set(set) != 0)
        return false;
    bool done = amd->do_action(action, info, input, *set) == 0;
    print_data(amd, *set, DATA_LOG);
    return done;
}

/* AMD's driver is of OpenCL 2, whose language has the features that are optional in 3, so that takes its place. */
static int settle_language(const build_request *request)
{
    static char version_2[] = "-cl-std=CL2.0";
    for (size_t i = 0; i < request->option_count; i++) {
        if (strcmp(request->options[i], version_2) == 0 || strcmp(request->options[i], "-cl-std=CL3.0") == 0) {
            request->options[i] = version_2;
            return LANGUAGE_OPENCL_2_0;
        }
    }
    return LANGUAGE_OPENCL_1_2;
}

/* Nothing is released, since the process ends next. */
bool build_with_comgr(const build_request *request)
{
    comgr amd = {0};
    if (!open_comgr(&amd))
        return false;
    char isa[128];
    snprintf(isa, sizeof isa, "amdgcn-amd-amdhsa--%s", request->chip);
    handle info;
    if (amd.create_action_info(&info) != 0 || amd.action_info_set_isa_name(info, isa) != 0)
        return fail_with("this comgr does not know the chip ", request->chip);
    if (!request->source)
        return true;
    handle source;
    handle set;
    if (amd.action_info_set_language(info, settle_language(request)) != 0 ||
        amd.action_info_set_logging(info, true) != 0 ||
        amd.action_info_set_option_list(info, request->options, request->option_count) != 0 ||
        amd.create_data(DATA_SOURCE, &source) != 0 || amd.set_data_name(source, "source.cl") != 0 ||
        amd.set_data(source, request->source_size, request->source) != 0 || amd.create_data_set(&set) != 0 ||
        amd.data_set_add(set, source) != 0)
        return fail_with("comgr does not take the program", "");
    if (!act(&amd, ADD_HEADERS_ACTION, info, &set) || !act(&amd, amd.compile_action, info, &set))
        return false;
    /* The back end would warn of each option that is meant for the front end. */
    char level[] = "-O3";
    return amd.action_info_set_option_list(info, (char *[]){level}, 1) == 0 &&
           act(&amd, amd.assembly_action, info, &set) && print_data(&amd, set, DATA_SOURCE);
}
