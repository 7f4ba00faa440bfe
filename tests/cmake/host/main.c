/* Only the library calls Kiln, so the linker has no other reason to take its host code. */
#include "waves.h"

int main(int argc, char **argv)
{
    return print_wave(argc > 1 ? argv[1] : "");
}
