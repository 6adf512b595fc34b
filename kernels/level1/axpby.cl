// y = alpha x + beta y, where each scalar may have a numerator and a denominator in a buffer. A
// task is `span` consecutive elements.
//
// Needs: load_store.cl and common/divide.cl.
// Supplies: the kernel `level1_axpby`.

// A stored scalar that is absent has no elements.
#define FACTOR(name) const value name, VECTOR(name##_numerator), VECTOR(name##_denominator)
#define FACTOR_OF(name) factor_of(name, VECTOR_OF(name##_numerator), VECTOR_OF(name##_denominator))

// An iteration that has converged goes on to divide 0 by 0, which must not spoil its result.
INLINE value factor_of(value given, Vector numerator, Vector denominator) {
  if (is_zero(given) || numerator.length + denominator.length == 0) return given;
  const value dividend = numerator.length == 0 ? ONE : load(numerator.data);
  if (is_zero(dividend)) return ZERO;
  if (denominator.length == 0) return scale(given, dividend);
  return scale(given, divide(dividend, load(denominator.data)));
}

INLINE void combine_tile(Tile tile, value alpha, Vector x, value beta, Vector y) {
  Fragment from_x = zero_fragment(), from_y = zero_fragment();
  if (!is_zero(alpha)) from_x = load_fragment(x, tile);
  if (!is_zero(beta)) from_y = load_fragment(y, tile);
  const vec512 sum =
      vec_scale(alpha, widen_fragment(from_x)) + vec_scale(beta, widen_fragment(from_y));
  store_fragment(y, tile, narrow_to_fragment(sum));
}

KERNEL level1_axpby(const index tasks, const index span, VECTOR(x), FACTOR(alpha), FACTOR(beta),
                    VECTOR(y)) {
  const value of_x = FACTOR_OF(alpha), of_y = FACTOR_OF(beta);
  const Vector x = VECTOR_OF(x), y = VECTOR_OF(y);
  FOR_EACH_ADJACENT_TASK(task) {
    index start = task * span;
    const index end = min(start + span, y.length);
    const bool vectorized = is_vectorizable(x, start) && is_vectorizable(y, start);
    DO_NOT_UNROLL for (; has_whole_tiles(1, start, end, vectorized); start += VEC512_LEN) {
      combine_tile(whole_tile_at(start), of_x, x, of_y, y);
    }
    DO_NOT_UNROLL for (; start < end; start += GROUP_SIZE * VEC512_LEN) {
      combine_tile(tile_at(start, end, GROUP_SIZE, vectorized), of_x, x, of_y, y);
    }
  }
}
