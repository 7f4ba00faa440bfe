/* Sources that an application reads at run time. */
#include "runtime/preprocessor/defines.h"
#include "runtime/source/includes.h"
#include "runtime/source/options.h"
#include "runtime/source/pieces.h"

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

/* Lists each -D of the options, whose text goes into `texts`, and then the defines, which win as they do in a build. */
static kiln_status list_defines(kn_bytes *list, kn_bytes *texts, const kiln_source_params *params)
{
    const char *options = params->options ? params->options : "";
    for (kn_build_option option; kn_build_option_next(&option, &options);)
        if (option.is_define && kn_pp_define_check("read source", option.text, option.length) == KILN_OK)
            kn_bytes_print(texts, "%.*s%c", (int)option.length, option.text, '\0');
    KILN_TRY(kn_bytes_status(texts));
    for (size_t at = 0; at < texts->size; at += strlen(texts->data + at) + 1)
        kn_bytes_append(list, &(const char *){texts->data + at}, sizeof(char *));
    for (const char *const *define = params->defines; define && *define; define++)
        kn_bytes_append(list, define, sizeof *define);
    kn_bytes_append(list, &(const char *){NULL}, sizeof(char *));
    return kn_bytes_status(list);
}

static kiln_status expand(kiln_source **source, kn_source_origin origin, const kiln_source_params *params)
{
    kiln_source_params resolved = KILN_SOURCE_PARAMS_INIT;
    KILN_TRY(kn_take_params("read source", &resolved, params));
    kn_bytes defines = {0};
    kn_bytes texts = {0};
    kn_expanded_source expanded = {0};
    kiln_status status = list_defines(&defines, &texts, &resolved);
    origin.include_dirs = resolved.include_dirs;
    origin.driver_headers = resolved.driver_headers;
    origin.defines = (void *)defines.data;
    if (status == KILN_OK)
        status = kn_source_expand(&expanded, &origin);
    if (status == KILN_OK)
        status = pack(source, origin.path ? origin.path : origin.name, &expanded.text);
    kn_expanded_source_release(&expanded);
    free(defines.data);
    free(texts.data);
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

kiln_status kiln_source_create_from_pieces(kiln_source **source, const char *name, const char *const *pieces,
                                           const size_t *lengths, size_t count, const kiln_source_params *params)
{
    KN_REQUIRE("create source", source);
    *source = NULL;
    KN_REQUIRE("create source", name);
    KN_REQUIRE("create source", pieces);
    if (count == 0)
        return KN_INVALID("create source: %s has 0 pieces; it needs at least one", name);
    kn_bytes text = {0};
    kn_bytes starts = {0};
    kiln_status status = kn_pieces_join(&text, &starts, pieces, lengths, count);
    const kn_source_origin origin = {
        .text = text.data, .name = name, .piece_starts = (void *)starts.data, .piece_count = count};
    if (status == KILN_OK)
        status = expand(source, origin, params);
    free(text.data);
    free(starts.data);
    return status;
}

void kiln_source_destroy(kiln_source **source)
{
    if (source) {
        free(*source);
        *source = NULL;
    }
}
