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

// Only the lower triangle is staged. Rows beyond A's own, to the end of their panel, are those of
// the identity.
INLINE void load_block(local BlockRow *block, Matrix a) {
  DO_NOT_UNROLL for (int i = 0; i < ROUND_UP((int)a.rows, PANEL_ROWS); i++) {
    for (int k = 0; k < i; k++) {
      block[i][k] = i < a.rows ? as_seen_in(a, load(strided_address(a, i, k))) : ZERO;
    }
    block[i][i] = i < a.rows ? matrix_at(a, i, i) : ONE;
  }
}

// From B to the tile, or back, in the order of B's memory.
INLINE void move_tile(local TileRow *tile, Matrix b, index col, bool is_back) {
  const int cols = min(b.cols - col, (index)COLS);
  if (b.col_stride == 1 && cols == COLS) {
    DO_NOT_UNROLL for (int i = 0; i < b.rows; i++) {
      global element *row = strided_address(b, i, col);
      // All loads come before the stores, so that they are vectorized though the two might alias.
      value moved[COLS];
      UNROLL for (int j = 0; j < COLS; j++) moved[j] = is_back ? tile[i][j] : load(row + j);
      UNROLL for (int j = 0; j < COLS; j++) {
        if (is_back) store(row + j, moved[j]);
        if (!is_back) tile[i][j] = moved[j];
      }
    }
    return;
  }
  DO_NOT_UNROLL for (int j = 0; j < cols; j++) {
    global element *stored = strided_address(b, 0, col + j);
    _Pragma("unroll 4") for (int i = 0; i < b.rows; i++, stored += b.row_stride) {
      if (is_back) store(stored, tile[i][j]);
      if (!is_back) tile[i][j] = load(stored);
    }
  }
}

// What lies beyond B, to the end of a panel, is zero.
INLINE void load_tile(local TileRow *tile, value alpha, Matrix b, index col) {
  const int rows = ROUND_UP((int)b.rows, PANEL_ROWS);
  DO_NOT_UNROLL for (int i = col + COLS > b.cols ? 0 : b.rows; i < rows; i++) {
    for (int j = 0; j < COLS; j++) tile[i][j] = ZERO;
  }
  move_tile(tile, b, col, false);
  DO_NOT_UNROLL for (int i = 0; i < rows; i++) {
    for (int j = 0; j < COLS; j++) tile[i][j] = scale(alpha, tile[i][j]);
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
    move_tile(tile, b, col, true);
  }
}
