/* NaN if either is. OpenCL's max() is undefined there, and fmax() drops the NaN. */
#define maximum(a, b) ((a) > (b) || (a) != (a) ? (a) : (b))

/* The walk's operands. */
#define OUT 0
#define A 1
#define B 2
