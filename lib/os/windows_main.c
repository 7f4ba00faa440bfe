/* The entry point of Kiln's programs on Windows, which gives `main` UTF-8 and makes the console show UTF-8. */
#include "os/win32.h"

#include <stdlib.h>

int main(int argc, char **argv);
int wmain(int argc, wchar_t **wide_arguments);

static UINT earlier_code_page;

/* The console is the shell's too, and outlives this program. */
static void restore_console(void)
{
    fflush(NULL);
    SetConsoleOutputCP(earlier_code_page);
}

static BOOL WINAPI restore_on_interrupt(DWORD event)
{
    (void)event;
    SetConsoleOutputCP(earlier_code_page);
    return FALSE;
}

/* The helper has no terminal. It gains nothing here, and ends without running exit handlers. */
static void show_utf8(void)
{
    earlier_code_page = GetConsoleOutputCP();
    if ((!kn_is_terminal(stdout) && !kn_is_terminal(stderr)) || !SetConsoleOutputCP(CP_UTF8))
        return;
    atexit(restore_console);
    SetConsoleCtrlHandler(restore_on_interrupt, TRUE);
}

int wmain(int argc, wchar_t **wide_arguments)
{
    static char **arguments;
    arguments = calloc((size_t)argc + 1, sizeof *arguments);
    bool converted = arguments != NULL;
    for (int i = 0; converted && i < argc; i++)
        converted = (arguments[i] = kn_narrow(wide_arguments[i])) != NULL;
    if (!converted) {
        fputs("out of memory\n", stderr);
        return EXIT_FAILURE;
    }
    show_utf8();
    return main(argc, arguments);
}
