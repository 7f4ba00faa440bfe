/* What the host and measure.cl share. */
#pragma once

/* One iteration of measure_arithmetic does this many multiply-adds in each of its chains. */
#define MEASURE_UNROLLING 8
#define MEASURE_CHAINS 8
