#define FACTOR 6
#ifndef TERM
#define TERM 1
#endif
