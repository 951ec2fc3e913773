/* The random streams that data uses, far above those of a model's variables. */
#pragma once

#include <stdint.h>

#define PODSIM_STREAM_CENTRES (UINT64_C(1) << 62)
#define PODSIM_STREAM_NOISE (PODSIM_STREAM_CENTRES + 1)
#define PODSIM_STREAM_SHUFFLE (PODSIM_STREAM_CENTRES + 2)                   /* Plus the epoch. */
#define PODSIM_STREAM_AUGMENT (PODSIM_STREAM_CENTRES + (UINT64_C(1) << 61)) /* Plus the epoch. */
