/* kiln-svm-train, -predict and -scale: one command as a program, for scripts that take the path of LIBSVM's. */
#include "commands/commands.h"
#include "support/console.h"

#include "os/tool.h"

int main(int argc, char **argv)
{
    kn_survive_file_limit();
    return cli_finish(CLI_COMMAND(argc, argv));
}
