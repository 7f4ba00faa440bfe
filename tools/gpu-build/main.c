/* usage: kiln-gpu-build comgr|radeonsi|panfrost CHIP [SOURCE [OPTION...]]
 * With no source, it only tries whether the compiler is there. */
#include "gpu_build.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct mesa_driver {
    const char *name;
    const char *shim; /* This library stands for the kernel's driver, and executes nothing. */
    const char *chip_variable;
    const char *debug_variable;
    const char *debug_value; /* This makes the driver print its figures. */
} mesa_driver;

static const mesa_driver mesa_drivers[] = {
    {"radeonsi", "libamdgpu_noop_drm_shim.so", "AMDGPU_GPU_ID", "AMD_DEBUG", "cs,asm,stats"},
    {"panfrost", "libpanfrost_noop_drm_shim.so", "PAN_GPU_ID", "BIFROST_MESA_DEBUG", "shaderdb"},
};

/* Panfrost aborts if these two calls of libdrm fail, and its shim does not answer them. These take their place. */
__attribute__((visibility("default"))) int drmSyncobjExportSyncFile(int device, unsigned object, int *file);
__attribute__((visibility("default"))) int drmSyncobjImportSyncFile(int device, unsigned object, int file);

int drmSyncobjExportSyncFile(int device, unsigned object, int *file)
{
    (void)device;
    (void)object;
    *file = open("/dev/null", O_RDONLY);
    return 0;
}

int drmSyncobjImportSyncFile(int device, unsigned object, int file)
{
    (void)device;
    (void)object;
    (void)file;
    return 0;
}

/* A shim must be loaded before the C library, so this starts the program again if that has not been done. */
static bool prepare_mesa(const mesa_driver *driver, const char *chip, char **arguments)
{
    setenv("RUSTICL_ENABLE", driver->name, 1);
    /* Rusticl would otherwise compile some kernels twice, with and without global offsets. */
    setenv("RUSTICL_DEBUG", "no_variants", 1);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
    setenv(driver->chip_variable, chip, 1);
    setenv(driver->debug_variable, driver->debug_value, 1);
    if (dlopen(driver->shim, RTLD_LAZY | RTLD_NOLOAD))
        return true;
    const char *preloaded = getenv("LD_PRELOAD");
    if (!preloaded || strcmp(preloaded, driver->shim) != 0) {
        setenv("LD_PRELOAD", driver->shim, 1);
        execv("/proc/self/exe", arguments);
    }
    return fail_with("cannot load ", driver->shim);
}

/* The caller frees the result. */
static char *read_source(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return NULL;
    long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *text = length >= 0 && fseek(file, 0, SEEK_SET) == 0 ? calloc((size_t)length + 1, 1) : NULL;
    *size = text ? fread(text, 1, (size_t)length, file) : 0;
    fclose(file);
    return text;
}

static bool build(const build_request *request, char **arguments)
{
    if (strcmp(arguments[1], "comgr") == 0)
        return build_with_comgr(request);
    for (size_t i = 0; i < sizeof mesa_drivers / sizeof *mesa_drivers; i++)
        if (strcmp(arguments[1], mesa_drivers[i].name) == 0)
            return prepare_mesa(&mesa_drivers[i], request->chip, arguments) && build_with_rusticl(request);
    return fail_with("there is no compiler named ", arguments[1]);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("kiln-gpu-build is run by 'kiln compile --check-for'\n", stderr);
        return 2;
    }
    build_request request = {.chip = argv[2]};
    char *source = argc > 3 ? read_source(argv[3], &request.source_size) : NULL;
    if (source) {
        request.source = source;
        request.options = argv + 4;
        request.option_count = (size_t)argc - 4;
    }
    bool built = argc == 3 || source ? build(&request, argv) : fail_with("cannot read ", argv[3]);
    free(source);
    /* Mesa's threads outlive its exit handlers, and the compilers' destructors take long. */
    fflush(NULL);
    _exit(built ? EXIT_SUCCESS : EXIT_FAILURE);
}
