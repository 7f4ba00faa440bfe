#ifndef WAVES_H
#define WAVES_H

/* Runs the kernel with those options on the number 5, and prints the result or the failure. Returns the exit status. */
int print_wave(const char *options);

#endif
