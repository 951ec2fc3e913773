/* Seeded draws for property tests. */
#pragma once

#include <stdint.h>

typedef struct {
    unsigned short state[3];
} test_random;

test_random test_random_seeded(uint32_t seed);
/* Both ends are included. */
int32_t test_random_int(test_random *random, int32_t low, int32_t high);
double test_random_real(test_random *random, double low, double high);
void test_random_shuffle(test_random *random, int32_t *items, int32_t count);
