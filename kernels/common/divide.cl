// Division, for the triangular solves.

#if IS_COMPLEX
// Goes through the ratio of the divisor's parts, since their squares may leave the type's range.
INLINE value divide(value x, value y) {
  const bool is_upright = fabs(y.y) > fabs(y.x);
  // Multiplying both by -i makes the divisor's real part the larger one.
  if (is_upright) x = (value)(x.y, -x.x), y = (value)(y.y, -y.x);
  // The sums below can reach twice their larger term.
  if (fmax(fabs(y.x), fmax(fabs(x.x), fabs(x.y))) > LARGEST_REAL / 4) x /= 4, y /= 4;
  const real ratio = y.y / y.x;
  return scale((value)(1, -ratio), x) / (y.x + ratio * y.y);
}
#else
INLINE value divide(value x, value y) { return x / y; }
#endif
