// What LU's kernels do with a pivot. The launch for the last panel finds `info` on the diagonal of
// U, and never reads it.
//
// Needs: common/divide.cl and team.cl.
// Supplies: `pivot_key`, `Divisor`, `divisor_of` and `first_zero_pivot`.

// As LAPACK measures a pivot. NaN is the largest of all.
INLINE real_bits pivot_key(value x) {
  return magnitude_bits(IS_COMPLEX ? fabs(real_part(x)) + fabs(imaginary_part(x)) : real_part(x));
}

// A pivot for `divide_by_reciprocal`. Near an end of the range it has been multiplied by `factor`,
// as its column must be.
typedef struct {
  value scaled, reciprocal;
  real factor;
} Divisor;

INLINE Divisor divisor_of(value pivot) {
  Divisor divisor = {pivot, safe_reciprocal(pivot), 1};
  if (is_zero(divisor.reciprocal) || pivot_key(divisor.reciprocal) >= INFINITY_BITS) {
    divisor.factor = safe_factor(pivot);
    // Below a pivot of zero there are only zeros.
    divisor.scaled = is_zero(pivot) ? ONE : value_barrier(pivot * divisor.factor);
    divisor.reciprocal = divide(ONE, divisor.scaled);
    // Newton's step would turn the quotients by an infinity into NaN.
    if (is_zero(divisor.reciprocal)) divisor.scaled = ZERO;
  }
  return divisor;
}

// The earlier of `failure` and this lane's among so many pivots, which are numbered from `first`.
INLINE Candidate first_zero_pivot(Candidate failure, Matrix u, int first, int count) {
  for (int i = LANE; i < count; i += TEAM) {
    failure = with_failure(failure, pivot_key(load(strided_address(u, i, i))) == 0, first + i);
  }
  return failure;
}
