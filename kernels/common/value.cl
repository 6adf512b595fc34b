// Arithmetic in the accumulator's type. A `value` is made of one or two `real`s.
//
// Needs: ACCUMULATOR, which is one of the five types below.
// Supplies: `value`, `real`, `coefficient`, PARTS, IS_DOUBLE, IS_COMPLEX, IS_INTEGER, ZERO, ONE,
// MULTIPLY_REALS, and the functions below.

#define F32 1
#define F64 2
#define C32 3
#define C64 4
#define I32 7

#define IS_DOUBLE (ACCUMULATOR == F64 || ACCUMULATOR == C64)
#define IS_COMPLEX (ACCUMULATOR == C32 || ACCUMULATOR == C64)
#define IS_INTEGER (ACCUMULATOR == I32)

#if IS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define REAL double
#define LARGEST_REAL DBL_MAX
typedef long real_bits;
#define BITS_OF as_long
#define MAGNITUDE_MASK LONG_MAX
#define INFINITY_BITS (0x7ffL << 52)
#else
#if IS_INTEGER
#define REAL int
#else
#define REAL float
#endif
#define LARGEST_REAL FLT_MAX
typedef int real_bits;
#define BITS_OF as_int
#define MAGNITUDE_MASK INT_MAX
#define INFINITY_BITS (0xff << 23)
#endif

typedef REAL real;
typedef JOIN(REAL, 2) real2;
typedef JOIN(REAL, 4) real4;

// Under -cl-fast-relaxed-math a compiler takes `isnan` and `isinf` to be false, so these look at
// the bits. As integers, magnitudes compare as the numbers do, and NaN is above infinity.
INLINE real_bits magnitude_bits(real x) { return BITS_OF(x) & MAGNITUDE_MASK; }
INLINE bool is_nan(real x) { return magnitude_bits(x) > INFINITY_BITS; }
INLINE bool is_finite(real x) { return magnitude_bits(x) < INFINITY_BITS; }

// The product of two inputs, or of SIMD vectors of them. An integer input is a pair of int8, for k
// and k + 1, so that kernels move it just as they move a half.
#if IS_INTEGER
#define LOW_INT8(pair) ((((pair) & 0xff) ^ 0x80) - 0x80)
#define MULTIPLY_REALS(x, y) (LOW_INT8(x) * LOW_INT8(y) + ((x) >> 8) * ((y) >> 8))
#else
#define MULTIPLY_REALS(x, y) ((x) * (y))
#endif

#if IS_COMPLEX
#define PARTS 2
typedef real2 value;

INLINE value from_real(real x) { return (value)(x, 0); }
INLINE real real_part(value x) { return x.x; }
INLINE real imaginary_part(value x) { return x.y; }
INLINE value conjugate(value x) { return (value)(x.x, -x.y); }
INLINE bool is_zero(value x) { return x.x == 0 && x.y == 0; }
INLINE value multiply(value x, value y) {
  return (value)(x.x * y.x - x.y * y.y, x.x * y.y + x.y * y.x);
}
INLINE value multiply_add(value x, value y, value sum) {
  return (value)(x.x * y.x + (sum.x - x.y * y.y), x.x * y.y + (sum.y + x.y * y.x));
}
// A real factor must not turn an infinite x into NaN through its zero imaginary part.
INLINE value scale(value factor, value x) {
  return factor.y == 0 ? factor.x * x : multiply(factor, x);
}
#else
#define PARTS 1
typedef real value;

INLINE value from_real(real x) { return x; }
INLINE real real_part(value x) { return x; }
INLINE real imaginary_part(value x) { return 0; }
INLINE value conjugate(value x) { return x; }
INLINE bool is_zero(value x) { return x == 0; }
INLINE value multiply(value x, value y) { return MULTIPLY_REALS(x, y); }
INLINE value multiply_add(value x, value y, value sum) { return MULTIPLY_REALS(x, y) + sum; }
INLINE value scale(value factor, value x) { return MULTIPLY_REALS(factor, x); }
#endif

// The type of alpha and beta.
#if IS_INTEGER
typedef float coefficient;
INLINE bool is_zero_coefficient(coefficient x) { return x == 0; }
#else
typedef value coefficient;
INLINE bool is_zero_coefficient(coefficient x) { return is_zero(x); }
#endif

#define ZERO from_real(0)
#define ONE from_real(1)
