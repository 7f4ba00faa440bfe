/* Runs one group of a kernel's host code, with no library. host_code.py links it with that code.
 *
 * usage: runner LEVEL KERNEL ITEMS FILE...
 *
 * Each file is an argument, and is written back afterwards. An image's starts with its host_image. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/layout.h"

enum {
    FIRST_FILE = 4,
    MAX_FILES = 8,
    MAX_BYTES = 1 << 21
};

static const host_code *code;

void kiln_host_code_add(void *added);
void kiln_host_code_add(void *added)
{
    code = added;
}

static const host_kernel *find_kernel(unsigned long level, const char *name)
{
    for (const host_build *build = code->builds; build < code->builds + code->build_count; build++)
        for (uint32_t i = 0; i < build->kernel_count && build->level == level; i++)
            if (strcmp(build->kernels[i].name, name) == 0)
                return &build->kernels[i];
    return NULL;
}

static size_t transfer(const char *path, const char *mode, void *bytes, size_t size)
{
    FILE *file = fopen(path, mode);
    if (!file)
        exit(EXIT_FAILURE);
    size = *mode == 'r' ? fread(bytes, 1, size, file) : fwrite(bytes, 1, size, file);
    fclose(file);
    return size;
}

int main(int argc, char **argv)
{
    static _Alignas(HOST_ALIGNMENT) unsigned char memory[MAX_FILES][MAX_BYTES], frames[MAX_BYTES];
    int count = argc - FIRST_FILE;
    const host_kernel *kernel = count >= 0 ? find_kernel(strtoul(argv[1], NULL, 10), argv[2]) : NULL;
    if (!kernel || count > MAX_FILES || count != (int)kernel->parameter_count)
        return EXIT_FAILURE;
    size_t sizes[MAX_FILES];
    void *pointers[MAX_FILES];
    void *args[MAX_FILES];
    for (int i = 0; i < count; i++) {
        sizes[i] = transfer(argv[FIRST_FILE + i], "rb", memory[i], MAX_BYTES);
        host_takes takes = kernel->parameters[i].takes;
        pointers[i] = memory[i];
        args[i] = takes <= HOST_TAKES_LOCAL ? &pointers[i] : pointers[i];
        if (takes >= HOST_TAKES_READ_ONLY_IMAGE && takes <= HOST_TAKES_READ_WRITE_IMAGE)
            ((host_image *)args[i])->pixels = memory[i] + sizeof(host_image);
    }
    uint64_t items = strtoul(argv[3], NULL, 10);
    const host_group group = {.local_size = {items, 1, 1},
                              .global_size = {items, 1, 1},
                              .group_count = {1, 1, 1},
                              .axes = 1,
                              .args = args,
                              .frames = frames,
                              .frame_bytes = sizeof frames};
    if (kernel->run(&group) != 0)
        return EXIT_FAILURE;
    for (int i = 0; i < count; i++)
        transfer(argv[FIRST_FILE + i], "wb", memory[i], sizes[i]);
    return EXIT_SUCCESS;
}
