/* Rough powers and logarithms to base two, so that no libm is needed. They are exact at powers of two and
 * straight between them, and each is the other's inverse. */
#pragma once

#include "policy/model.h"

#include <math.h>

static inline float gs_logarithm(double value) {
    int exponent = 0;
    double fraction = frexp(gs_larger(value, 1e-30), &exponent);
    return (float)(exponent + 2 * fraction - 2);
}

static inline double gs_power(float exponent) {
    int whole = (int)exponent - (exponent < 0);
    return ldexp(1 + exponent - (float)whole, whole);
}
