/* The options that kiln run conv2d and kiln find conv2d share. */
#ifndef CLI_ARRAYS_CONV_OPTIONS_H
#define CLI_ARRAYS_CONV_OPTIONS_H

#include "arrays.h"
#include "support/options.h"

#include <kiln/conv.h>

#define CLI_CONV_OPTION_COUNT 10

typedef struct cli_conv {
    cli_option options[CLI_CONV_OPTION_COUNT + 1];
    const char *bias_path;
    const char *stride;
    const char *dilation;
    const char *pad;
    int64_t groups; /* These three are -1 unless they are given. */
    int64_t layout;
    int64_t workspace;
    bool use_clblast;

    kiln_conv_params params;
    cli_array bias; /* The command frees bias.file.data. */
} cli_conv;

#define CLI_CONV_HELP                                                                    \
    "  --bias B.npy              a value for each output channel\n"                      \
    "  --stride N|Y,X            (default 1)\n"                                          \
    "  --dilation N|Y,X          (default 1)\n"                                          \
    "  --pad N|T,L,B,R           zeros around the image (default 0)\n"                   \
    "  --groups N                as many as X has channels for a depthwise filter\n"     \
    "  --layout nchw|nhwc        the axes of X and the output; W is always O, I, H, W\n" \
    "  --relu                    replace negative results by 0\n"                        \
    "  --relaxed                 allow Winograd, which has a weaker error bound\n"       \
    "  --workspace BYTES         the most working memory that an algorithm may have\n"   \
    "  --clblast                 also use CLBlast, if it is installed\n"

/* Gives a table of options that points into `conv`. */
const cli_option *cli_conv_start(cli_conv *conv);

bool cli_conv_has_options(const cli_conv *conv);

/* Sets the params from the options. It gives CLI_PROCEED, or an exit status once it has printed an error. */
int cli_conv_take_options(cli_conv *conv, const char *command);

/* Calls kiln_conv2d_check with the bias, which the first call loads. */
kiln_status cli_conv_check(cli_conv *conv, const kiln_device_info *device, kiln_tensor *out, const kiln_tensor *in,
                           const kiln_tensor *filters);

#endif
