// A block on the diagonal of a triangular system, as a lower triangle with its right-hand sides.
//
// Needs: IS_PACKED, which tells whether A is.
// Supplies: `System`, `seen_from` and `diagonal_system`.

// A X = alpha B. X replaces B.
typedef struct {
  value alpha;
  Matrix a, b;
} System;

// The view of A that begins at (i, j), and goes on in `direction` along both rows and columns.
INLINE Matrix seen_from(Matrix a, index i, index j, int direction) {
  Matrix whole = a;
  // From this the compiler sees whether strides alone find an element.
  whole.traits = IS_PACKED ? a.traits | PACKED : a.traits & ~PACKED;
  Matrix view = whole;
  view.data = address(whole, i, j), view.row_stride = view.col_stride = 0;
  // Packing adds the same term from any corner. The strides are what is left of a step.
  const index down = address(whole, i + direction, j) - address(view, 1, 0);
  const index across = address(whole, i, j + direction) - address(view, 0, 1);
  view.row_stride = down, view.col_stride = across;
  return view;
}

// The system for the unknowns from row `first` on, of which `b` has the right-hand sides. An upper
// triangle is a lower one if both its rows and its columns are counted backwards.
INLINE System diagonal_system(value alpha, Matrix a, Matrix b, index first) {
  const bool is_lower = a.ku == 0;
  const index start = is_lower ? 0 : b.rows - 1;
  const int direction = is_lower ? 1 : -1;
  System system = {alpha, seen_from(a, first + start, first + start, direction), b};
  system.b.data = strided_address(b, start, 0);
  system.b.row_stride *= direction;
  return system;
}
