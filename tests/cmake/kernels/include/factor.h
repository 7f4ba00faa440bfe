#define FACTOR 5
#include NAMED
#include QUOTE(named.h)
