// Division, for the triangular solves and LU.
//
// Needs: fp_barrier.cl.
// Supplies: `divide`, and its quick form for usual numbers, `divide_by_reciprocal`; and
// `safe_factor` and `value_barrier`, which make numbers usual.

// Returns a power of two that scales x away from overflow and underflow. In a division, sums can
// reach twice their larger term, fast math needs the reciprocal of such a sum to be normal, and
// subnormal products would lose their last bits.
INLINE real safe_factor(value x) {
  const real size = fmax(fabs(real_part(x)), fabs(imaginary_part(x))), upscale = 0x1p56f;
  return size > LARGEST_REAL / 16 ? 0.0625f : size < upscale / LARGEST_REAL ? upscale : 1;
}

#if IS_COMPLEX
INLINE value value_barrier(value x) { return (value)(fp_barrier(x.x), fp_barrier(x.y)); }

// Smith's algorithm. It uses the ratio of the divisor's parts, since their squares may overflow or
// underflow.
INLINE value divide(value x, value y) {
  const real x_factor = safe_factor(x), y_factor = safe_factor(y);
  x = value_barrier(x * x_factor), y = value_barrier(y * y_factor);
  const bool is_mostly_imaginary = fabs(y.y) > fabs(y.x);
  // Multiplying both by -i makes the divisor's real part the larger one.
  if (is_mostly_imaginary) x = (value)(x.y, -x.x), y = (value)(y.y, -y.x);
  const real ratio = fp_barrier(y.y / y.x);
  const value quotient = scale((value)(1, -ratio), x) / (y.x + ratio * y.y);
  return value_barrier(quotient) * fp_barrier(y_factor / x_factor);
}
#else
INLINE value value_barrier(value x) { return fp_barrier(x); }
INLINE value divide(value x, value y) { return x / y; }
#endif

// 1 / y, or zero if that is so small that it might not be a normal number.
INLINE value safe_reciprocal(value y) {
  const real size = fmax(fabs(real_part(y)), fabs(imaginary_part(y)));
  return size > LARGEST_REAL / 16 ? ZERO : divide(ONE, y);
}

// x / y, given y's `safe_reciprocal`. It is as accurate as `divide`, unless that reciprocal is zero
// or the result is not finite.
INLINE value divide_by_reciprocal(value x, value y, value reciprocal) {
#if IS_COMPLEX
  return multiply(x, reciprocal);
#else
  // A step of Newton's method, so that a quotient which can be exact is.
  const real estimate = fp_barrier(x * reciprocal);
  return multiply_add(multiply_add(-y, estimate, x), reciprocal, estimate);
#endif
}
