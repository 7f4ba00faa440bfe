/* printf. The C library formats each value, and a call's text goes to the standard output in one write. */
#pragma once

#include "host/item.h"

#ifdef USES_printf

/* The snprintf of the library that MinGW links does not follow C99. */
#ifdef __MINGW32__
#define C_SNPRINTF LIBC(__mingw_snprintf)
#else
#define C_SNPRINTF LIBC(snprintf)
#endif
#ifdef _WIN64
#define C_WRITE LIBC(_write)
int C_WRITE(int file, const char *text, uint length);
#else
#define C_WRITE LIBC(write)
long C_WRITE(int file, const char *text, size_t length);
#endif
int C_SNPRINTF(char *to, size_t room, const char *format, ...);
void *LIBC(malloc)(size_t bytes);
void LIBC(free)(void *memory);

/* va_arg refuses a va_list that is in an address space, and OpenCL C gives one to every pointer that is spelt out. A
 * function's result has none, so the type of a plain pointer is taken from there. */
struct holder {
    __builtin_va_list list[1];
} never_called(void);
typedef __typeof__(never_called().list + 0) cursor;

/* `length` goes on counting beyond the capacity. */
typedef struct printed {
    char *text;
    size_t capacity, length;
} printed;

typedef struct conversion {
    char for_c[32]; /* The same for one lane, as C spells it. */
    char letter;
    int lanes; /* A scalar has none. */
    int lane_bytes;
} conversion;

typedef union argument {
    uchar bytes[128];
    float floats[16];
    double doubles[16];
    ulong integer;
} argument;

static bool is_among(char c, const constant char *set)
{
    while (*set && *set != c)
        set++;
    return *set;
}

/* Reads what follows a percent sign. Returns its end, or 0 if it is not valid. */
static const constant char *parse_conversion(conversion *c, const constant char *at)
{
    size_t length = 0;
    c->for_c[length++] = '%';
    while (is_among(*at, "-+ #.0123456789") && length < sizeof c->for_c - 4)
        c->for_c[length++] = *at++;
    c->lanes = 0;
    if (*at == 'v') {
        c->lanes = at[1] == '1' && at[2] == '6' ? 16 : is_among(at[1], "2348") ? at[1] - '0' : 0;
        if (c->lanes == 0)
            return 0;
        at += c->lanes == 16 ? 3 : 2;
    }
    c->lane_bytes = *at == 'l' ? 8 : *at != 'h' || at[1] == 'l' ? 4 : at[1] == 'h' ? 1 : 2;
    at += *at == 'h' && is_among(at[1], "hl") ? 2 : is_among(*at, "hl");
    c->letter = *at;
    bool is_integer = is_among(*at, "diouxX");
    if (is_integer) {
        c->for_c[length++] = 'l';
        c->for_c[length++] = 'l';
    }
    c->for_c[length++] = *at;
    c->for_c[length] = 0;
    bool is_valid = is_integer || (is_among(*at, "aAeEfFgG") ? c->lane_bytes >= 4 : is_among(*at, "csp") && !c->lanes);
    return is_valid ? at + 1 : 0;
}

#ifdef _WIN64
#ifdef __AVX512F__
#define REGISTER_BYTES 64
#elif defined(__AVX__)
#define REGISTER_BYTES 32
#else
#define REGISTER_BYTES 16
#endif

/* For Windows, clang's va_arg does not agree with its calls. Those pass a vector as a pointer to each register's worth,
 * but one of three lanes as three scalars, unless a fourth would make it fill a register. */
static void take_vector(argument *value, cursor arguments, int lanes, int bytes)
{
    if (lanes == 3 && (bytes < 16 || bytes > REGISTER_BYTES)) {
        for (int i = 0; i < 3; i++) {
            ulong slot = __builtin_va_arg(*arguments, ulong);
            __builtin_memcpy(value->bytes + i * bytes / 4, &slot, bytes / 4);
        }
    } else {
        for (int at = 0; at < bytes; at += REGISTER_BYTES)
            __builtin_memcpy(value->bytes + at, __builtin_va_arg(*arguments, void *), MIN(bytes, REGISTER_BYTES));
    }
}
#else
#define TAKE_IF_SIZED(type)                               \
    if (bytes == sizeof(type)) {                          \
        type vector = __builtin_va_arg(*arguments, type); \
        __builtin_memcpy(value, &vector, sizeof vector);  \
    }

/* Only its size decides how a vector is passed. */
static void take_vector(argument *value, cursor arguments, int lanes, int bytes)
{
    TAKE_IF_SIZED(uchar2)
    TAKE_IF_SIZED(uchar4)
    TAKE_IF_SIZED(uint2)
    TAKE_IF_SIZED(uint4)
    TAKE_IF_SIZED(uint8)
    TAKE_IF_SIZED(uint16)
    TAKE_IF_SIZED(ulong16)
}
#endif

static void take_argument(argument *value, cursor arguments, const conversion *c)
{
    if (c->lanes)
        take_vector(value, arguments, c->lanes, (c->lanes == 3 ? 4 : c->lanes) * c->lane_bytes);
    else if (is_among(c->letter, "aAeEfFgG"))
        value->doubles[0] = __builtin_va_arg(*arguments, double);
    else if (c->lane_bytes == 8 || is_among(c->letter, "sp"))
        value->integer = __builtin_va_arg(*arguments, ulong);
    else
        value->integer = __builtin_va_arg(*arguments, uint);
}

static void print_character(printed *out, char c)
{
    if (out->length < out->capacity)
        out->text[out->length] = c;
    out->length++;
}

static bool print_lane(printed *out, const conversion *c, const argument *value, int lane)
{
    size_t start = MIN(out->length, out->capacity), room = out->capacity - start;
    char *to = out->text + start;
    int length;
    if (is_among(c->letter, "aAeEfFgG")) {
        length =
            C_SNPRINTF(to, room, c->for_c, c->lanes && c->lane_bytes == 4 ? value->floats[lane] : value->doubles[lane]);
        /* The application's locale may have a decimal comma. */
        for (int i = 0; i < length && i < room; i++)
            to[i] = to[i] == ',' ? '.' : to[i];
    } else if (is_among(c->letter, "csp")) {
        length = C_SNPRINTF(to, room, c->for_c, value->integer);
    } else {
        ulong bits = 0;
        __builtin_memcpy(&bits, value->bytes + lane * c->lane_bytes, c->lane_bytes);
        int unused = 64 - 8 * c->lane_bytes;
        length = C_SNPRINTF(to, room, c->for_c, is_among(c->letter, "di") ? (long)(bits << unused) >> unused : bits);
    }
    out->length += MAX(length, 0);
    return length >= 0;
}

/* Stops at a conversion that is not valid, and then returns false. */
static bool print_all(printed *out, const constant char *format, cursor arguments)
{
    while (*format) {
        if (*format != '%' || format[1] == '%') {
            print_character(out, *format);
            format += *format == '%' ? 2 : 1;
            continue;
        }
        conversion c;
        argument value;
        format = parse_conversion(&c, format + 1);
        if (!format)
            return false;
        take_argument(&value, arguments, &c);
        for (int lane = 0; lane < MAX(c.lanes, 1); lane++) {
            if (lane > 0)
                print_character(out, ',');
            if (!print_lane(out, &c, &value, lane))
                return false;
        }
    }
    return true;
}

static bool write_out(const printed *out)
{
    for (size_t done = 0; done < out->length;) {
        long written = C_WRITE(1, out->text + done, out->length - done);
        if (written <= 0)
            return false;
        done += written;
    }
    return true;
}

/* A text that is too long for the stack is formatted a second time, on the heap. */
int printf(const constant char *format, ...)
{
    char short_text[512];
    printed out = {short_text, sizeof short_text, 0};
    __builtin_va_list list;
    cursor arguments = (cursor)(size_t)&list;
    __builtin_va_start(*arguments, format);
    bool is_sound = print_all(&out, format, arguments);
    __builtin_va_end(*arguments);
    if (out.length >= out.capacity) {
        out = (printed){LIBC(malloc)(out.length + 1), out.length + 1, 0};
        if (!out.text)
            return -1;
        __builtin_va_start(*arguments, format);
        print_all(&out, format, arguments);
        __builtin_va_end(*arguments);
    }
    if (!__kiln_item()->group->is_silent)
        is_sound &= write_out(&out);
    if (out.text != short_text)
        LIBC(free)(out.text);
    return is_sound ? 0 : -1;
}

#endif
