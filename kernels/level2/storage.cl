// Which elements of a row or column are stored, for dense, triangular, symmetric, Hermitian, banded
// and packed matrices alike.
//
// Needs: only the common files.
// Supplies: `subrange`, `divide_by_power`, `stored_rows`, `stored_cols` and `is_column_major`; the
// decomposition of a matrix into `stored_part`s and a `diagonal_term`.

INLINE index length_of(Range range) { return range.end - range.first; }
INLINE bool contains(Range range, index i) { return range.first <= i && i < range.end; }

// `power` is a power of two, which the compiler cannot know. A division is slow on a GPU.
INLINE int divide_by_power(int x, int power) { return x >> popcount(power - 1); }

// Cuts a range into subranges of `length`, and returns one of them. The last may be shorter.
INLINE Range subrange(Range whole, index length, index number) {
  const index first = whole.first + number * length;
  const Range part = {first, min(first + length, whole.end)};
  return part;
}

INLINE Range stored_cols(Matrix a, index i, Range cols) {
  const Range stored = {max(cols.first, i - a.kl), min(cols.end, i + a.ku + 1)};
  return stored;
}

INLINE Range stored_rows(Matrix a, index j, Range rows) {
  const Range stored = {max(rows.first, j - a.ku), min(rows.end, j + a.kl + 1)};
  return stored;
}

// If both strides are 1, the longer side counts. As in src/plan/level2/mod.rs.
INLINE bool is_column_major(Matrix a) {
  return a.row_stride == 1 && (a.col_stride != 1 || a.rows >= a.cols);
}

// The strict triangle of a matrix that stores one triangle.
INLINE Matrix without_diagonal(Matrix a) {
  if (a.kl == 0) {
    a.kl = -1;
  } else {
    a.ku = -1;
  }
  return a;
}

// A matrix is the sum of one or two parts whose elements are just what memory holds (the stored one
// and its mirror image), and of its diagonal if that needs separate handling.
INLINE bool has_separate_diagonal(Matrix a) {
  return (a.traits & (UNIT_DIAGONAL | MIRRORED)) != 0;
}
INLINE int stored_part_count(Matrix a) { return a.traits & MIRRORED ? 2 : 1; }

INLINE Matrix stored_part(Matrix a, int part) {
  if (has_separate_diagonal(a)) a = without_diagonal(a);
  if (part == 0) return a;
  a.traits ^= PACKED_BY_ROWS;
  return mirror_image(a);
}

// What a separate diagonal adds to row i of the product of some columns with x.
INLINE value diagonal_term(Matrix a, Vector x, index i, Range cols) {
  if (!has_separate_diagonal(a) || !contains(cols, i)) return ZERO;
  return scale(matrix_at(a, i, i), vector_at(x, i));
}
