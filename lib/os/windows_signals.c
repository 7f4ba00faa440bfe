/* Putting back the filter of unhandled exceptions, which is the application's crash reporter, if a driver replaces it.
 */
#include "os/win32.h"

static kn_mutex filter_lock = KN_MUTEX_INIT;
static LPTOP_LEVEL_EXCEPTION_FILTER kept_filter;
static unsigned keepers;

/* The only way to read the filter is to replace it. */

void kn_signals_keep(void)
{
    kn_lock(&filter_lock);
    kn_note_modules();
    if (keepers++ == 0) {
        kept_filter = SetUnhandledExceptionFilter(NULL);
        SetUnhandledExceptionFilter(kept_filter);
    }
    kn_unlock(&filter_lock);
}

void kn_signals_restore(void)
{
    kn_lock(&filter_lock);
    LPTOP_LEVEL_EXCEPTION_FILTER current = SetUnhandledExceptionFilter(kept_filter);
    /* Another thread of the application may set a filter meanwhile, and that one must stay. */
    if (current != kept_filter && !kn_is_drivers_code((uintptr_t)current)) {
        kept_filter = current;
        SetUnhandledExceptionFilter(current);
    }
    keepers--;
    kn_unlock(&filter_lock);
}
