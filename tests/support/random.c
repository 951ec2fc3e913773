#include "tests/support/random.h"

#include <stdlib.h>

test_random test_random_seeded(uint32_t seed) {
    test_random random = {{0x330e, (unsigned short)seed, (unsigned short)(seed >> 16)}};
    for (int i = 0; i < 4; i++) erand48(random.state); /* Nearby seeds start alike. */
    return random;
}

int32_t test_random_int(test_random *random, int32_t low, int32_t high) {
    return low + (int32_t)(erand48(random->state) * ((double)high - low + 1));
}

double test_random_real(test_random *random, double low, double high) {
    return low + erand48(random->state) * (high - low);
}

void test_random_shuffle(test_random *random, int32_t *items, int32_t count) {
    for (int32_t i = count - 1; i > 0; i--) {
        int32_t j = test_random_int(random, 0, i), item = items[i];
        items[i] = items[j];
        items[j] = item;
    }
}
