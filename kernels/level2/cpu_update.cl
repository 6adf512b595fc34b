// Rank-1 and rank-2 updates on a CPU. One work-item takes a column at a time, in 512-bit vectors
// and a scalar remainder loop.
//
// Needs: level1/load_store.cl and storage.cl.
// Supplies: the main loop that update.cl needs.

#define UPDATE level2_cpu_update

// What one term adds to a column: `factor` times `vector`.
typedef struct {
  value factor;
  Vector vector;
} Term;

INLINE void update_tile(Vector column, Tile tile, Term one, Term other, bool has_other) {
  const Fragment old = load_fragment(column, tile);
  vec512 sum = vec_scale(one.factor, load_values(one.vector, tile)) + widen_fragment(old);
  if (has_other) sum += vec_scale(other.factor, load_values(other.vector, tile));
  store_fragment(column, tile, narrow_to_fragment(sum));
}

INLINE void update_element(Vector column, index i, Term one, Term other, bool has_other) {
  value sum = scale(one.factor, vector_at(one.vector, i)) + vector_at(column, i);
  if (has_other) sum += scale(other.factor, vector_at(other.vector, i));
  vector_set(column, i, sum);
}

INLINE void update_column(Matrix a, index j, Range rows, Term one, Term other, bool has_other) {
  const Vector column = {address(a, 0, j), a.rows, 1, false};
  const bool is_hermitian = (a.traits & HERMITIAN) != 0;
  const Range stored = stored_rows(is_hermitian ? without_diagonal(a) : a, j, rows);
  const bool vectorized = one.vector.stride == 1 && other.vector.stride == 1;

  index i = stored.first;
  DO_NOT_UNROLL for (; has_whole_tiles(1, i, stored.end, vectorized); i += VEC512_LEN) {
    update_tile(column, whole_tile_at(i), one, other, has_other);
  }
  DO_NOT_UNROLL for (; i < stored.end; i++) update_element(column, i, one, other, has_other);

  if (IS_COMPLEX && is_hermitian && contains(rows, j)) {
    real sum = real_part(scale(one.factor, vector_at(one.vector, j)));
    if (has_other) sum += real_part(scale(other.factor, vector_at(other.vector, j)));
    vector_set(column, j, from_real(real_part(vector_at(column, j)) + sum));
  }
}

INLINE void update_block(Matrix a, Range rows, Range cols, value alpha, Vector x, Vector y,
                         value beta, Vector u, Vector v, int warp_size) {
  const bool has_other = !is_zero(beta);
  for (index j = cols.first; j < cols.end; j++) {
    const Term one = {scale(alpha, vector_at(y, j)), x};
    const Term other = {has_other ? scale(beta, vector_at(v, j)) : ZERO, u};
    update_column(a, j, rows, one, other, has_other);
  }
}
