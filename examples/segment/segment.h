/* What the host and the kernels share. */
#ifndef SEGMENT_H
#define SEGMENT_H

#define REGIONS 3
#define FEATURES 8

/* Red, green, blue and alpha of each region. */
#define REGION_COLOURS                          \
    {                                           \
        {255, 96, 64, 255}, {72, 208, 96, 255}, \
        {                                       \
            80, 144, 255, 255                   \
        }                                       \
    }

#endif
