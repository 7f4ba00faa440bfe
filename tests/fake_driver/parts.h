/* What the files that stand in for PoCL's functions share. */
#ifndef KILN_FAKE_PARTS_H
#define KILN_FAKE_PARTS_H

#include "fake_driver.h"
#include "vendors.h"

typedef void (*function)(void);
typedef struct stand_in {
    const cl_icd_dispatch *table;
} stand_in;

extern const cl_icd_dispatch *pocl;
extern cl_platform_id pocl_platform;
extern cl_device_id pocl_device;
extern stand_in own_platform;
extern stand_in own_device;

/* This process is the one that holds an isolated context's driver. */
extern bool is_isolated;

bool has_fault(const char *name);

/* Crashes or hangs if either fault is asked for. */
void misbehave(const char *crash, const char *hang);

/* Counts a call, and returns the error with which it is to fail. */
cl_int injected(void);

/* Makes a new object of PoCL's this driver's, and counts its reference. It accepts NULL. */
void *relabel(void *object);

/* The pause must be under a second. */
void pause_for(double seconds);

/* This clGetPlatformInfo is the loader's own. It never fails, since the loader would drop the driver without a word. */
cl_int CL_API_CALL describe_platform(cl_platform_id own, INFO);

/* Each puts its file's functions into the table. */
void override_objects(cl_icd_dispatch *table);
void override_programs(cl_icd_dispatch *table);
void override_commands(cl_icd_dispatch *table);

void note_override(const char *name, function own);
#define OVERRIDE(name) (table->name = fake_##name, note_override(#name, (function)fake_##name))

#define LIST(...) __VA_ARGS__

#define PASS(name, parameters, arguments)                                                     \
    static cl_int CL_API_CALL fake_##name parameters                                          \
    {                                                                                         \
        cl_int error = injected();                                                            \
        return error ? error : pocl->name arguments; /* NOLINT(bugprone-macro-parentheses) */ \
    }

#endif
