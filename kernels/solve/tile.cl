// TRSM on a CPU, for a block on the diagonal: solves A X = alpha B by right-looking blocked
// substitution. A task is a tile of B, which is staged beside A with its rows contiguous, so that
// the loops over its columns are vectorized.
//
// Needs: common/divide.cl and level3/as_lower.cl; a GROUP_SIZE of 1; ROWS, which is at least the
// order of A, and COLS, the width of a tile.
// Supplies: the kernel `solve_tile`.

#define PANEL_ROWS SMALLER(ROWS, 8)

// The padding spreads a column over the sets of the cache.
typedef value BlockRow[ROWS + 1];
typedef value TileRow[COLS + 1];

// The row and column of a position in a ROWS by `cols` tile of x. Consecutive positions are
// consecutive in memory.
INLINE int2 coordinate_of(Matrix x, uint cols, uint position) {
  return abs(x.row_stride) == 1 ? (int2)(position % ROWS, position / ROWS)
                                : (int2)(position / cols, position % cols);
}

// Rows beyond A's own are those of the identity.
INLINE void load_block(local BlockRow *block, Matrix a) {
  for (uint position = 0; position < ROWS * ROWS; position++) {
    const int2 at = coordinate_of(a, ROWS, position);
    block[at.x][at.y] = at.x < a.rows ? matrix_at(a, at.x, at.y) : from_real(at.x == at.y);
  }
}

INLINE void load_tile(local TileRow *tile, value alpha, Matrix b, index col) {
  for (uint position = 0; position < ROWS * COLS; position++) {
    const int2 at = coordinate_of(b, COLS, position);
    const bool exists = at.x < b.rows && col + at.y < b.cols;
    tile[at.x][at.y] = scale(alpha, exists ? load(strided_address(b, at.x, col + at.y)) : ZERO);
  }
}

INLINE void store_tile(local TileRow *tile, Matrix b, index col) {
  for (uint position = 0; position < ROWS * COLS; position++) {
    const int2 at = coordinate_of(b, COLS, position);
    const bool exists = at.x < b.rows && col + at.y < b.cols;
    if (exists) store(strided_address(b, at.x, col + at.y), tile[at.x][at.y]);
  }
}

// Computes a row of the tile minus its multiples of the `count` solved rows from `top` on.
INLINE void row_residual(value residual[COLS], local TileRow *tile, local BlockRow *block, int row,
                         value solved[PANEL_ROWS][COLS], int top, int count) {
  for (int j = 0; j < COLS; j++) residual[j] = tile[row][j];
  UNROLL for (int k = 0; k < PANEL_ROWS; k++) {
    if (k >= count) continue;
    const value factor = -block[row][top + k];
    for (int j = 0; j < COLS; j++) residual[j] = multiply_add(factor, solved[k][j], residual[j]);
  }
}

// Solves the PANEL_ROWS rows from `top` on, and updates the trailing ones.
INLINE void solve_panel(local TileRow *tile, local BlockRow *block, int top, int rows) {
  value solved[PANEL_ROWS][COLS], residual[COLS];
  for (int i = 0; i < PANEL_ROWS; i++) {
    row_residual(residual, tile, block, top + i, solved, top, i);
    for (int j = 0; j < COLS; j++) solved[i][j] = divide(residual[j], block[top + i][top + i]);
  }
  for (int i = 0; i < PANEL_ROWS; i++) {
    for (int j = 0; j < COLS; j++) tile[top + i][j] = solved[i][j];
  }
  for (int row = top + PANEL_ROWS; row < rows; row++) {
    row_residual(residual, tile, block, row, solved, top, PANEL_ROWS);
    for (int j = 0; j < COLS; j++) tile[row][j] = residual[j];
  }
}

// `batch` holds the strides of A and B, and the tasks of each member.
KERNEL solve_tile(const index tasks, const value alpha, MATRIX(a), MATRIX(b), const long4 batch) {
  local BlockRow block[ROWS];
  local TileRow tile[ROWS];
  const bool is_upper = MATRIX_OF(a).ku != 0;
  global const element *staged = 0;
  FOR_EACH_TASK(task) {
    const index member = task / batch.s2, col = (task - member * batch.s2) * COLS;
    Matrix a = as_lower(MATRIX_OF(a), is_upper);
    Matrix b = is_upper ? reverse_rows(MATRIX_OF(b)) : MATRIX_OF(b);
    a.data += member * batch.s0, b.data += member * batch.s1;
    if (a.data != staged) load_block(block, a);
    staged = a.data;

    load_tile(tile, alpha, b, col);
    DO_NOT_UNROLL for (int top = 0; top < b.rows; top += PANEL_ROWS) {
      solve_panel(tile, block, top, b.rows);
    }
    store_tile(tile, b, col);
  }
}
