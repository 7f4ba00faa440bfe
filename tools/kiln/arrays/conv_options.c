#include "conv_options.h"

const cli_option *cli_conv_start(cli_conv *conv)
{
    *conv = (cli_conv){
        .options = {{"--bias", .text = &conv->bias_path},
                    {"--stride", .text = &conv->stride},
                    {"--dilation", .text = &conv->dilation},
                    {"--pad", .text = &conv->pad},
                    {"--groups", .integer = &conv->groups, .most = INT64_MAX},
                    {"--layout", .integer = &conv->layout, .words = "nchw|nhwc"},
                    {"--relu", .flag = &conv->params.relu},
                    {"--relaxed", .flag = &conv->params.relaxed},
                    {"--workspace", .integer = &conv->workspace, .most = INT64_MAX},
                    {"--clblast", .flag = &conv->use_clblast}},
        .groups = -1,
        .layout = -1,
        .workspace = -1,
        .params = KILN_CONV_PARAMS_INIT,
    };
    return conv->options;
}

bool cli_conv_has_options(const cli_conv *conv)
{
    return conv->bias_path || conv->stride || conv->dilation || conv->pad || conv->groups >= 0 || conv->layout >= 0 ||
           conv->workspace >= 0 || conv->params.relu || conv->params.relaxed;
}

/* A single number applies to every side. The library checks the values. */
static bool parse_sides(int64_t *values, size_t count, const char *text)
{
    size_t given = text ? cli_parse_integers(values, count, text, INT64_MIN, INT64_MAX) : count;
    for (size_t i = 1; given == 1 && i < count; i++)
        values[i] = values[0];
    return given == 1 || given == count;
}

int cli_conv_take_options(cli_conv *conv, const char *command)
{
    kiln_conv_params *params = &conv->params;
    if (!parse_sides(params->stride, 2, conv->stride))
        return cli_usage_error(command, "--stride takes a whole number, or two as Y,X, not \"%s\"", conv->stride);
    if (!parse_sides(params->dilation, 2, conv->dilation))
        return cli_usage_error(command, "--dilation takes a whole number, or two as Y,X, not \"%s\"", conv->dilation);
    if (!parse_sides(params->pad, 4, conv->pad))
        return cli_usage_error(command, "--pad takes a whole number, or four as T,L,B,R, not \"%s\"", conv->pad);
    if (conv->groups >= 0)
        params->groups = conv->groups;
    if (conv->layout >= 0)
        params->layout = (kiln_conv_layout)conv->layout;
    if (conv->workspace >= 0)
        params->workspace_limit = (uint64_t)conv->workspace;
    return CLI_PROCEED;
}

kiln_status cli_conv_check(cli_conv *conv, const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *in,
                           const kiln_tensor *filters)
{
    if (conv->bias_path && !conv->bias.file.data)
        KILN_TRY(cli_array_load(&conv->bias, conv->bias_path));
    return kiln_conv2d_check(device, out, in, filters, conv->bias_path ? &conv->bias.npy.layout : NULL, &conv->params);
}
