/* clblast_half.h on every half and every float, against the definition of the format. */

#include <clblast_half.h>
#include <math.h>
#include <stdio.h>

#include "support.h"

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7C00 };
static const uint32_t FLOAT_SIGN = 0x80000000u, FLOAT_INFINITY = 0x7F800000u;

/* In two more translation units: the header must link from many, in both languages. */
half round_trip_in_c(half value);
half round_trip_in_cpp(half value);

static uint32_t bits_of(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static float float_of(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* The value of a positive half. Infinity counts as 2^16, the next step, as it does in rounding. */
static float value_of(int bits) {
  const int exponent = bits >> 10, fraction = bits & 0x3FF;
  return (float)(exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25));
}

static void every_half_widens_exactly(void) {
  for (int bits = 0; bits <= 0xFFFF; bits++) {
    const int magnitude = bits & ~HALF_SIGN;
    const float wide = HalfToFloat((half)bits);
    if (magnitude > HALF_INFINITY) {
      if (!isnan(wide)) fail("the NaN %#x became %g", bits, wide);
      continue;
    }
    const float size = magnitude == HALF_INFINITY ? INFINITY : value_of(magnitude);
    if (bits_of(wide) != bits_of(bits & HALF_SIGN ? -size : size)) {
      fail("%#x became %a", bits, wide);
    }
    if (round_trip_in_c((half)bits) != bits || round_trip_in_cpp((half)bits) != bits) {
      fail("%#x did not survive a round trip", bits);
    }
  }
}

/* The floats with the bits from `first` up to but not including `end`, in both signs. */
static void expect_rounding(uint32_t first, uint32_t end, int expected) {
  for (uint32_t bits = first; bits < end; bits++) {
    if (FloatToHalf(float_of(bits)) != expected ||
        FloatToHalf(float_of(bits | FLOAT_SIGN)) != (expected | HALF_SIGN)) {
      fail("+/-%a should round to %#x", float_of(bits), expected);
    }
  }
}

static void every_float_rounds_to_nearest_even(void) {
  for (int below = 0; below < HALF_INFINITY; below++) {
    const int above = below + 1;
    const uint32_t tie = bits_of((value_of(below) + value_of(above)) / 2);
    expect_rounding(bits_of(value_of(below)), tie, below);
    expect_rounding(tie, tie + 1, below % 2 == 0 ? below : above);
    expect_rounding(tie + 1, bits_of(value_of(above)), above);
  }
  expect_rounding(bits_of(value_of(HALF_INFINITY)), FLOAT_INFINITY + 1, HALF_INFINITY);
}

static void every_nan_stays_one(void) {
  for (uint32_t bits = FLOAT_INFINITY + 1; bits < FLOAT_SIGN; bits++) {
    if (FloatToHalf(float_of(bits)) <= HALF_INFINITY ||
        FloatToHalf(float_of(bits | FLOAT_SIGN)) <= (HALF_INFINITY | HALF_SIGN)) {
      fail("the NaN %#lx became a number", (unsigned long)bits);
    }
  }
}

int main(void) {
  require_oxblast();
  every_half_widens_exactly();
  every_float_rounds_to_nearest_even();
  every_nan_stays_one();
  puts("PASSED");
  return 0;
}
