// A work-item's view of one column of a block, in a column-major matrix of any storage. It counts
// rows from its own first one, so that its predicates take only 32 bits.
//
// Needs: storage.cl.
// Supplies: `Column`, `column_at`, `plain_column_at`, `is_stored_at` and `stored_or_zero`.

typedef struct {
  global element *top;
  int first, count;  // The stored rows.
  int diagonal;      // The row on the diagonal, or one outside the block.
} Column;

// Column j of the block of `rows`, from row `top` on. A column past the end stores nothing.
INLINE Column column_at(Matrix a, index top, index j, Range rows) {
  const Range stored = stored_rows(a, j, rows);
  const Column column = {address(a, top, j), stored.first - top,
                         j < a.cols ? max(length_of(stored), 0L) : 0,
                         contains(rows, j) ? j - top : -1};
  return column;
}

// The same where all is known to be stored, and off the diagonal. The predicates then fold away.
INLINE Column plain_column_at(Matrix a, index top, index j) {
  const Column column = {address(a, top, j), 0, INT_MAX, -1};
  return column;
}

INLINE bool is_stored_at(Column column, int row) {
  return (uint)row - column.first < (uint)column.count;
}

INLINE element stored_or_zero(Column column, int row) {
  element loaded = 0;
  if (is_stored_at(column, row)) loaded = column.top[row];
  return loaded;
}
