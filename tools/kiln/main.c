/* The kiln program. */
#include "commands/commands.h"
#include "support/console.h"

#include <stdio.h>
#include <stdlib.h>

static const char help[] =
    "usage: kiln COMMAND [ARGUMENTS]\n\n"
    "  devices       list the devices, and the drivers that cannot be used\n"
    "  selftest      check the ops and the SVM against known answers, and print a report\n"
    "  run           run an op on .npy files: max, softmax, histogram, matmul, conv2d\n"
    "  stats         print an array's statistics, and draw its histogram\n"
    "  log           show a log of training statistics, or export it for TensorBoard\n"
    "  find          time every algorithm of a convolution, and remember the best\n"
    "  tune          find and remember the best variants of the ops for this device\n"
    "  svm           support vector machines: auto, train, predict, scale, grid, export\n"
    "  bench         time the ops against the limits of the device, and the SVM\n"
    "  compile       compile kernels ahead of time into a bundle, or check them with GPU compilers\n"
    "  bundle        list or merge bundles\n"
    "  cache         inspect or clear the compiled programs\n"
    "  --version\n\n"
    "Each command has --help. Exit status: 0 success, 1 failure, 2 bad usage.\n\n"
    "example: kiln svm train -c 10 -g 0.02 samples.txt samples.model\n";

static const char svm_help[] =
    "usage: kiln svm COMMAND [ARGUMENTS]\n\n"
    "  auto          go from a sheet to a tested model, with no option needed\n"
    "  train         train a model, or cross-validate, as LIBSVM's svm-train does\n"
    "  predict       predict with a model, as svm-predict does\n"
    "  scale         scale each feature to a range, as svm-scale does\n"
    "  grid          search for the best C and gamma, as grid.py does\n"
    "  export        write a self-contained model as LIBSVM's files\n\n"
    "Each has --help, and those that take data read CSV and LIBSVM's files. train, predict and scale\n"
    "are also the programs kiln-svm-train, kiln-svm-predict and kiln-svm-scale.\n\n"
    "example: kiln svm auto samples.csv samples.model\n"
    "         kiln svm predict new.csv samples.model predictions.csv\n";

static int cli_svm(cli_args *args)
{
    static const cli_command commands[] = {{"auto", cli_svm_auto},
                                           {"export", cli_svm_export},
                                           {"train", cli_svm_train},
                                           {"predict", cli_svm_predict},
                                           {"scale", cli_svm_scale},
                                           {"grid", cli_svm_grid},
                                           {0}};
    return cli_dispatch("svm", svm_help, commands, args);
}

static int print_version(cli_args *args)
{
    (void)args;
    printf("kiln %s\n", kiln_version());
    return EXIT_SUCCESS;
}

static int cli_kiln(cli_args *args)
{
    static const cli_command commands[] = {{"bench", cli_bench},
                                           {"bundle", cli_bundle},
                                           {"cache", cli_cache},
                                           {"compile", cli_compile},
                                           {"devices", cli_devices},
                                           {"find", cli_find},
                                           {"log", cli_log},
                                           {"run", cli_run},
                                           {"selftest", cli_selftest},
                                           {"stats", cli_stats},
                                           {"--version", print_version},
                                           {"svm", cli_svm},
                                           {"tune", cli_tune},
                                           {0}};
    return cli_dispatch("", help, commands, args);
}

int main(int argc, char **argv)
{
    return cli_main(cli_kiln, argc, argv);
}
