/* Finding the drivers on Windows, in the places that the Khronos loader looks in, and in its order. That loader also
 * asks which devices are present, and for Microsoft's layered driver. Here an absent card's driver is listed, and then
 * offers no device. */
#include "os/win32.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_DRIVERS = 32,
    VALUE_LETTERS = KN_PATH_BYTES / 3, /* A value of this length still fits as UTF-8. */
    KEY_LETTERS = 256,
    PRESENT_DEVICES_OF_CLASS = 0x300 /* CM_GETIDLIST_FILTER_PRESENT and CM_GETIDLIST_FILTER_CLASS */
};

const char *const kn_opencl_library_names[] = {"OpenCL.dll", NULL};
const char *const kn_clblast_library_names[] = {"clblast.dll", "libclblast.dll", NULL};

const char kn_opencl_loader_advice[] = "the OpenCL loader (OpenCL.dll, which comes with a driver)";
const char kn_opencl_driver_advice[] =
    "your graphics card's driver from its maker, or the Intel CPU Runtime for OpenCL "
    "Applications to compute on the CPU";

bool kn_opencl_is_loaded(void)
{
    return GetModuleHandleA(kn_opencl_library_names[0]) != NULL;
}

#define CLASSES L"SYSTEM\\CurrentControlSet\\Control\\Class\\"
#define DISPLAY_CLASS L"{4d36e968-e325-11ce-bfc1-08002be10318}"
static const wchar_t display_adapters[] = CLASSES DISPLAY_CLASS;
static const wchar_t software_components[] = CLASSES L"{5c4c3332-344d-483c-8739-259e934c9cc8}";
static const wchar_t vendors[] = L"SOFTWARE\\Khronos\\OpenCL\\Vendors";

typedef struct search {
    const kn_driver_visitor *visitor;
    char *seen[MAX_DRIVERS];
    size_t seen_count;
} search;

static void stamp_library(const kn_driver_visitor *visitor, const char *name)
{
    wchar_t wide[MAX_PATH];
    char dir[3 * MAX_PATH] = "";
    if (kn_path_name(name) == name && GetSystemDirectoryW(wide, MAX_PATH) < MAX_PATH)
        kn_narrow_into(dir, sizeof dir, wide);
    char path[2 * KN_PATH_BYTES];
    snprintf(path, sizeof path, "%s%s%s", dir, *dir ? "\\" : "", name);
    kn_stamp_text(visitor, name);
    kn_stamp_file(visitor, path);
}

/* Two cards of one maker name the same library, and Vendors may name it again. */
static bool is_new(search *state, const char *name)
{
    for (size_t i = 0; i < state->seen_count; i++)
        if (kn_raw_names_match(state->seen[i], name))
            return false;
    char *copy = state->seen_count < MAX_DRIVERS ? _strdup(name) : NULL;
    if (copy)
        state->seen[state->seen_count++] = copy;
    return true;
}

static void visit_library(search *state, const char *name)
{
    if (!*name || !is_new(state, name))
        return;
    state->visitor->library(state->visitor->user, name);
    stamp_library(state->visitor, name);
}

/* From a list of strings this reads the first, as the loader does. */
static bool read_text(char text[KN_PATH_BYTES], HKEY key, const wchar_t *subkey, const wchar_t *name)
{
    wchar_t wide[VALUE_LETTERS];
    DWORD size = sizeof wide;
    return RegGetValueW(key, subkey, name, RRF_RT_REG_SZ | RRF_RT_REG_MULTI_SZ, NULL, wide, &size) == ERROR_SUCCESS &&
           kn_narrow_into(text, KN_PATH_BYTES, wide);
}

static void visit_device_class(search *state, const wchar_t *path)
{
    BOOL is_32_on_64 = FALSE;
    IsWow64Process(GetCurrentProcess(), &is_32_on_64);
    HKEY devices = NULL;
    if (RegOpenKeyExW(HKEY_LOCAL_MACHINE, path, 0, KEY_READ, &devices) != ERROR_SUCCESS)
        return;
    wchar_t device[KEY_LETTERS];
    for (DWORD i = 0; RegEnumKeyW(devices, i, device, KEY_LETTERS) == ERROR_SUCCESS; i++) {
        char text[KN_PATH_BYTES];
        if (!read_text(text, devices, device, is_32_on_64 ? L"OpenCLDriverNameWow" : L"OpenCLDriverName"))
            continue;
        visit_library(state, text);
        /* An update may change the compiler and leave the library that is named. */
        if (read_text(text, devices, device, L"DriverVersion"))
            kn_stamp_text(state->visitor, text);
    }
    RegCloseKey(devices);
}

/* A value's name is the library, and it counts if its data is a DWORD of 0. */
static void visit_vendors(search *state)
{
    HKEY key = NULL;
    if (RegOpenKeyExW(HKEY_LOCAL_MACHINE, vendors, 0, KEY_READ, &key) != ERROR_SUCCESS)
        return;
    LSTATUS status = ERROR_SUCCESS;
    for (DWORD i = 0; status == ERROR_SUCCESS || status == ERROR_MORE_DATA; i++) {
        wchar_t wide[VALUE_LETTERS];
        char name[KN_PATH_BYTES];
        DWORD letters = VALUE_LETTERS;
        DWORD type = REG_NONE;
        DWORD disabled = 0;
        DWORD size = sizeof disabled;
        status = RegEnumValueW(key, i, wide, &letters, NULL, &type, (BYTE *)&disabled, &size);
        if (status == ERROR_SUCCESS && type == REG_DWORD && !disabled && kn_narrow_into(name, sizeof name, wide))
            visit_library(state, name);
    }
    RegCloseKey(key);
}

/* The registry keeps the keys of a card that is gone, so this asks the configuration manager for those present. */
static void visit_cards(const kn_driver_visitor *visitor)
{
    typedef DWORD(WINAPI * list_fn)(const wchar_t *filter, wchar_t *ids, ULONG capacity, ULONG flags);
    void *manager = kn_library_open("cfgmgr32.dll");
    list_fn list = manager ? (list_fn)kn_library_function(manager, "CM_Get_Device_ID_ListW") : NULL;
    wchar_t ids[KN_PATH_BYTES] = {0};
    if (!list || list(DISPLAY_CLASS, ids, KN_PATH_BYTES - 1, PRESENT_DEVICES_OF_CLASS) != 0)
        return;
    for (const wchar_t *id = ids; *id; id += wcslen(id) + 1)
        visitor->setting(visitor->user, (kn_span){id, wcslen(id) * sizeof *id});
}

void kn_drivers_visit(const kn_driver_visitor *visitor)
{
    static const char *const variables[] = {"OCL_ICD_FILENAMES", "OPENCL_LAYERS", NULL};
    kn_visit_variables(visitor, variables);
    kn_visit_device_variables(visitor);
    visit_cards(visitor);
    stamp_library(visitor, kn_opencl_library_names[0]);

    search state = {.visitor = visitor};
    char name[KN_PATH_BYTES];
    for (const char *names = kn_env("OCL_ICD_FILENAMES"); kn_path_list_next(name, &names);)
        visit_library(&state, name);
    visit_device_class(&state, display_adapters);
    visit_device_class(&state, software_components);
    visit_vendors(&state);
    for (size_t i = 0; i < state.seen_count; i++)
        free(state.seen[i]);
}

/* Every machine has a display adapter, and the loader also finds drivers that the registry does not name. */
bool kn_drivers_may_offer_gpu(kn_span libraries)
{
    (void)libraries;
    return true;
}
