/* kiln-svm-train, -predict and -scale: one command as a program, for scripts that take the path of LIBSVM's. */
#include "commands/commands.h"

int main(int argc, char **argv)
{
    return cli_main(CLI_COMMAND, argc, argv);
}
