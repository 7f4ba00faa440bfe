/* What every system needs to describe its drivers, and to tell their code from the application's. */
#include "os/system.h"

#include <string.h>

void kn_stamp_file(const kn_driver_visitor *visitor, const char *path)
{
    kn_file_facts facts;
    kn_file_describe(path, &facts);
    const int64_t stamp[] = {(int64_t)facts.size, facts.modified};
    visitor->stamp(visitor->user, (kn_span){stamp, sizeof stamp});
}

void kn_stamp_text(const kn_driver_visitor *visitor, const char *text)
{
    visitor->stamp(visitor->user, (kn_span){text, strlen(text)});
}

void kn_visit_variables(const kn_driver_visitor *visitor, const char *const *names)
{
    for (; *names; names++) {
        const char *value = kn_env(*names);
        visitor->setting(visitor->user, value ? (kn_span){value, strlen(value)} : (kn_span){"", 0});
    }
}

static size_t modules_before_drivers;

void kn_note_modules(void)
{
    if (modules_before_drivers == 0)
        modules_before_drivers = kn_module_count();
}

/* It is in a library that came with the drivers, or in LLVM, which a graphics driver may have loaded earlier. */
bool kn_is_drivers_code(uintptr_t address)
{
    size_t index = 0;
    bool is_llvm = false;
    return kn_module_find(address, &index, &is_llvm) && (is_llvm || index >= modules_before_drivers);
}
