/* kiln-helper: runs whatever might crash or hang inside an OpenCL driver, on behalf of libkiln. */
#include "runtime/helper.h"

#include <string.h>

int main(int argc, char **argv)
{
    if (argc != 2 || strcmp(argv[1], KN_HELPER_ARGUMENT) != 0) {
        fputs(KN_HELPER_GREETING "libkiln runs this program to test OpenCL drivers. Try 'kiln devices'.\n", stderr);
        return 2;
    }
    /* Drivers hang and crash in their exit handlers too. */
    _Exit(kn_helper_serve() ? EXIT_SUCCESS : EXIT_FAILURE);
}
