/* Sources that an application reads at run time. */
#include "runtime/source/includes.h"

#include <kiln/source.h>

#include <string.h>

/* One allocation holds the struct, its text and its name. */
static kiln_status pack(kiln_source **source, const char *name, const kn_bytes *text)
{
    *source = kn_allocate(sizeof **source + text->size + 1 + strlen(name) + 1, 1);
    if (!*source)
        return KILN_ERR_OUT_OF_MEMORY;
    char *own_text = memcpy(*source + 1, text->data, text->size + 1);
    char *own_name = memcpy(own_text + text->size + 1, name, strlen(name) + 1);
    **source = (kiln_source){own_name, own_text, text->size};
    return KILN_OK;
}

static kiln_status expand(kiln_source **source, kn_source_origin origin, const kiln_source_params *params)
{
    kiln_source_params resolved = KILN_SOURCE_PARAMS_INIT;
    KILN_TRY(kn_take_params("read source", &resolved, params));
    origin.include_dirs = resolved.include_dirs;
    origin.defines = resolved.defines;
    kn_expanded_source expanded;
    kiln_status status = kn_source_expand(&expanded, &origin);
    if (status == KILN_OK)
        status = pack(source, origin.path ? origin.path : origin.name, &expanded.text);
    kn_expanded_source_release(&expanded);
    return status;
}

kiln_status kiln_source_load(kiln_source **source, const char *path, const kiln_source_params *params)
{
    KN_REQUIRE("load source", source);
    *source = NULL;
    KN_REQUIRE("load source", path);
    return expand(source, (kn_source_origin){.path = path}, params);
}

kiln_status kiln_source_create(kiln_source **source, const char *name, const char *text,
                               const kiln_source_params *params)
{
    KN_REQUIRE("create source", source);
    *source = NULL;
    KN_REQUIRE("create source", name);
    KN_REQUIRE("create source", text);
    return expand(source, (kn_source_origin){.text = text, .name = name}, params);
}

void kiln_source_destroy(kiln_source **source)
{
    if (source) {
        free(*source);
        *source = NULL;
    }
}
