#include "support/fake.h"

#include "runtime/core/buffer.h"
#include "runtime/proxy/objects.h"
#include "support/check.h"

fake_state *fake;

int load_fake_driver(void **state)
{
    (void)state;
    void *library = kn_library_open(kn_env("KILN_FAKE_DRIVER"));
#ifdef _WIN32
    bool (*replace)(const kn_cl *) = (bool (*)(const kn_cl *))kn_library_function(library, "fake_driver_replace");
    const kn_cl *loader = NULL;
    bool usable = replace && kn_cl_load(&loader) == KILN_OK && replace(loader);
    kn_env_set("KILN_HELPER", "off");
#else
    bool usable = library && kn_library_open(FAKE_POCL);
    kn_env_set("OCL_ICD_VENDORS", kn_env("KILN_FAKE_DRIVER"));
#endif
    if (usable) {
        fake = share_with_children("FAKE_STATE", sizeof *fake);
        ((void (*)(fake_state *))kn_library_function(library, "fake_driver_use"))(fake);
    }
    return 0;
}

void skip_without_pocl(void)
{
    if (!fake)
        skip_because("the fake driver needs PoCL");
}

void scribble_on(kiln_buffer *buffer)
{
    cl_mem memory = buffer ? kn_buffer_memory(buffer) : NULL;
    bool is_isolated = buffer && kiln_context_device(kiln_buffer_context(buffer))->is_isolated;
    fake->scribbled = is_isolated ? kn_remote_of(memory) : (uintptr_t)memory;
}
