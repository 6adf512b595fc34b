// Division, for the triangular solves.

#if IS_COMPLEX
// A power of two that takes x away from both ends of the type's range. In a division, sums can
// reach twice their larger term, and subnormal products would lose their last bits.
INLINE real safe_factor(value x) {
  const real size = fmax(fabs(x.x), fabs(x.y)), lift = 0x1p56f;
  return size > LARGEST_REAL / 4 ? 0.25f : size < lift / LARGEST_REAL ? lift : 1;
}

// Goes through the ratio of the divisor's parts, since their squares may leave the type's range.
INLINE value divide(value x, value y) {
  const real x_factor = safe_factor(x), y_factor = safe_factor(y);
  x *= x_factor, y *= y_factor;
  const bool is_upright = fabs(y.y) > fabs(y.x);
  // Multiplying both by -i makes the divisor's real part the larger one.
  if (is_upright) x = (value)(x.y, -x.x), y = (value)(y.y, -y.x);
  const real ratio = y.y / y.x;
  return scale((value)(1, -ratio), x) / (y.x + ratio * y.y) * (y_factor / x_factor);
}
#else
INLINE value divide(value x, value y) { return x / y; }
#endif
