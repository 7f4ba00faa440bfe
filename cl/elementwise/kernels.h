#ifdef VEC
#include "elementwise/kernels_cpu.h"
#else
#include "elementwise/kernels_gpu.h"
#endif
