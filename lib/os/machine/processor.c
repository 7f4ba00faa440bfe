/* The parts that depend on the processor's architecture. */
#include "os/machine/machine.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#if defined(__GNUC__) && defined(__x86_64__)
#include <cpuid.h>

/* These are bits of XCR0, which lists the registers that the system saves. */
enum {
    SAVES_YMM = 0x06,
    SAVES_ZMM = 0xe6,
    DEFAULT_MXCSR = 0x1f80,
    MXCSR_FLUSHES = 0x8040, /* Denormals count as zero, as results and as operands. */
    MXCSR_ROUNDS_DOWN = 0x2000,
    MXCSR_ROUNDS_UP = 0x4000
};

typedef struct cpuid_leaf {
    unsigned eax, ebx, ecx, edx;
} cpuid_leaf;

static const unsigned extended_leaves = 0x80000000;

static cpuid_leaf read_leaf(unsigned number)
{
    cpuid_leaf leaf;
    __cpuid_count(number, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
    return leaf;
}

static bool has_all(unsigned bits, unsigned wanted)
{
    return (bits & wanted) == wanted;
}

static unsigned detect_level(void)
{
    const unsigned v2 = bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B;
    const unsigned v3 = bit_AVX | bit_FMA | bit_F16C | bit_MOVBE | bit_XSAVE | bit_OSXSAVE;
    const unsigned v4 = bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL;
    if (read_leaf(0).eax < 7 || !has_all(read_leaf(1).ecx, v2 | v3) ||
        !has_all(read_leaf(extended_leaves + 1).ecx, bit_LAHF_LM | bit_LZCNT))
        return 0;
    unsigned saved = 0;
    __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
    unsigned features = read_leaf(7).ebx;
    if (!has_all(saved, SAVES_YMM) || !has_all(features, bit_AVX2 | bit_BMI | bit_BMI2))
        return 0;
    return has_all(saved, SAVES_ZMM) && has_all(features, v4) ? 4 : 3;
}

/* A virtual machine takes microseconds to answer each question. */
unsigned kn_x86_64_level(void)
{
    static atomic_int level = -1;
    if (level < 0)
        level = (int)detect_level();
    return (unsigned)level;
}

const char *kn_processor_name(char name[KN_PROCESSOR_NAME_BYTES])
{
    cpuid_leaf leaves[4] = {{0}};
    if (read_leaf(extended_leaves).eax >= extended_leaves + 4)
        for (unsigned i = 0; i < 3; i++)
            leaves[i] = read_leaf(extended_leaves + 2 + i);
    /* The name may be padded with spaces at either end. */
    const char *start = (const char *)leaves + strspn((const char *)leaves, " ");
    size_t length = strlen(start);
    while (length > 0 && start[length - 1] == ' ')
        length--;
    memcpy(name, start, length);
    name[length] = '\0';
    return name;
}

void kn_processor_relax(void)
{
    __builtin_ia32_pause();
}

void kn_flush_subnormals(void)
{
    const unsigned results_and_operands = 0x8040;
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | results_and_operands);
}

/* MinGW's default environment covers only the x87 unit. */
void kn_float_environment_reset(kn_float_environment *saved)
{
    saved->sse_control = __builtin_ia32_stmxcsr();
    fegetenv(&saved->standard);
    fesetenv(FE_DFL_ENV);
    __builtin_ia32_ldmxcsr(DEFAULT_MXCSR);
}

void kn_float_environment_skew(bool rounds_up)
{
    __builtin_ia32_ldmxcsr(DEFAULT_MXCSR | MXCSR_FLUSHES | (rounds_up ? MXCSR_ROUNDS_UP : MXCSR_ROUNDS_DOWN));
}

void kn_float_environment_restore(const kn_float_environment *saved)
{
    fesetenv(&saved->standard);
    __builtin_ia32_ldmxcsr(saved->sse_control);
}

#else

unsigned kn_x86_64_level(void)
{
    return 0;
}

const char *kn_processor_name(char name[KN_PROCESSOR_NAME_BYTES])
{
    *name = '\0';
    return name;
}

void kn_processor_relax(void)
{
#if defined(__GNUC__) && defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

void kn_flush_subnormals(void)
{
#if defined(__GNUC__) && defined(__aarch64__)
    const uint64_t flush_to_zero = UINT64_C(1) << 24;
    uint64_t control = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control | flush_to_zero));
#endif
}

void kn_float_environment_reset(kn_float_environment *saved)
{
    fegetenv(&saved->standard);
    fesetenv(FE_DFL_ENV);
}

void kn_float_environment_skew(bool rounds_up)
{
    fesetround(rounds_up ? FE_UPWARD : FE_DOWNWARD);
#ifdef __aarch64__
    const uint64_t flush_to_zero = UINT64_C(1) << 24;
    uint64_t control = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control | flush_to_zero));
#endif
}

void kn_float_environment_restore(const kn_float_environment *saved)
{
    fesetenv(&saved->standard);
}

#endif
