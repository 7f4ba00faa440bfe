/* Libclc has no images or samplers. These stand-ins make a pixel one load or store, so that a kernel that uses them
 * builds. They follow the program's text, and so keep clear of any name that it may have defined. */
#include "offline.h"

const char cli_image_stand_ins[] =
    "#define _Overload __attribute__((__overloadable__, __always_inline__))\n"
    "#define _Size(I) (*(__global int4 *)__builtin_astype(I, ulong))\n"
    "#define _Index2(I, P) (int)P.s0 + _Size(I).s0 * (int)P.s1\n"
    "#define _Index3(I, P) (int)P.s0 + _Size(I).s0 * ((int)P.s1 + _Size(I).s1 * (int)P.s2)\n"
    "#define _Pixel(T, D) ((__global T *)__builtin_astype(_I, ulong))[_Index##D(_I, _P)]\n"
    "#define _Reads(S, T, D, N) "
    "_Overload T read_image##S(image##D##d_t _I, int##N _P) { return _Pixel(T, D); }"
    "_Overload T read_image##S(image##D##d_t _I, sampler_t _S, int##N _P) { return _Pixel(T, D); }"
    "_Overload T read_image##S(image##D##d_t _I, sampler_t _S, float##N _P) { return _Pixel(T, D); }\n"
    "#define _Access(S, T) _Reads(S, T, 2, 2) _Reads(S, T, 3, 4) "
    "_Overload void write_image##S(__write_only image2d_t _I, int2 _P, T _V) { _Pixel(T, 2) = _V; }\n"
    "#define _Sizes(T) "
    "_Overload int get_image_width(T _I) { return _Size(_I).s0; }"
    "_Overload int get_image_height(T _I) { return _Size(_I).s1; }\n"
    "_Access(f, float4) _Access(i, int4) _Access(ui, uint4)\n"
    "_Sizes(image2d_t) _Sizes(__write_only image2d_t) _Sizes(image3d_t)\n"
    "_Overload int get_image_depth(image3d_t _I) { return _Size(_I).s2; }\n"
    "_Overload int2 get_image_dim(image2d_t _I) { return _Size(_I).s01; }\n"
    "_Overload int2 get_image_dim(__write_only image2d_t _I) { return _Size(_I).s01; }\n"
    "__attribute__((__always_inline__)) __constant void *__translate_sampler_initializer(int _S) { return 0; }\n";
