/* Numbers that look random, and are the same for an index in every run, on the host and in kernels. */
#pragma once

#include "src/device/kernel_abi.h"

#include <string.h>

/* splitmix64 */
GS_ANYWHERE uint64_t gs_random_bits(int64_t index) {
    uint64_t bits = ((uint64_t)index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* From -1 to 1. */
GS_ANYWHERE double gs_random_real(int64_t index) {
    return (double)(int64_t)gs_random_bits(index) * 0x1p-63;
}

/* A row of the random probes, about 1 long. No part is near zero, so an error in a single element always
 * shows. Kernels draw a row for every element that they read, so 16 bits are simply put into the sign and the
 * fraction of a number from 1 to 2. */
GS_ANYWHERE gs_probe gs_random_probe(int64_t row) {
    const uint64_t bits = gs_random_bits(row);
    gs_probe probe = {{0}, 0, 0, {0}};
    for (int k = 0; k < GS_PROBE_REALS; k++) {
        const uint64_t own = bits >> 16 * k;
        const uint64_t number = own << 63 | (uint64_t)0x3ff << 52 | (own & 0xfffe) << 36;
        memcpy(&probe.value[k], &number, sizeof number);
        probe.value[k] *= 0.33;
    }
    return probe;
}
