// SYMV and HEMV on a GPU, reading the stored triangle once. The matrix is column-major, and packed
// or not. A task is a square tile of the triangle. Each element adds to the sum of its row and, as
// its mirror image, to that of its column. So a tile makes one split of each of two blocks of y:
//
//     ┌───┐
//     │ ◣ │              A block has `blocks + 1` splits: the row sums of the tiles
//     ├───┼───┐          up to the diagonal, and the column sums of those from the
//     │ 0 │1◣2│          diagonal down. Here are the four of block 1.
//     ├───┼───┼───┐
//     │   │ 3 │ ◣ │      An upper triangle is a lower one from the far end.
//     └───┴───┴───┘
//
// Needs: column.cl, block_sums.cl, level1/partials.cl, common/scheduling_fence.cl, ITEM_ROWS and
// IN_FLIGHT.
// Supplies: the kernel `level2_symmetric`.

// A logical warp spans the tile's rows, striped, and takes every WARPSth column.
#define WARP_SIZE \
  (GROUP_SIZE >= 256 ? 16 : GROUP_SIZE >= 64 ? 8 : GROUP_SIZE >= 16 ? 4 : GROUP_SIZE >= 4 ? 2 : 1)
#define WARPS (GROUP_SIZE / WARP_SIZE)
#define TILE_SIDE (WARP_SIZE * ITEM_ROWS)
#define COLS_IN_FLIGHT SMALLER(IN_FLIGHT / ITEM_ROWS, TILE_SIDE / WARPS)

// Leaves a partial sum of each column for each lane in `sums`, and this work-item's partial sums of
// its rows in `row_sums`. Both lack the diagonal.
INLINE void sum_tile(Matrix a, Vector x, Range rows, Range cols, local value *sums, value *row_sums,
                     bool is_plain) {
  const Matrix strict = without_diagonal(a), image = mirror_image(a);
  const int lane = ITEM % WARP_SIZE, warp = ITEM / WARP_SIZE;
  const index top = rows.first + lane;
  value row_factors[ITEM_ROWS];
  UNROLL for (int row = 0; row < ITEM_ROWS; row++) {
    const index i = top + row * WARP_SIZE;
    // conj(A) x is conj(A conj(x)), which has far fewer signs to change.
    row_factors[row] = as_seen_in(image, vector_at(x, is_plain ? i : min(i, a.rows - 1)));
    row_sums[row] = ZERO;
  }

  DO_NOT_UNROLL for (int left = warp; left < TILE_SIDE; left += COLS_IN_FLIGHT * WARPS) {
    Column columns[COLS_IN_FLIGHT];
    element from_a[COLS_IN_FLIGHT][ITEM_ROWS], from_x[COLS_IN_FLIGHT];
    UNROLL for (int k = 0; k < COLS_IN_FLIGHT; k++) {
      const index j = cols.first + left + k * WARPS;
      columns[k] = is_plain ? plain_column_at(a, top, j) : column_at(strict, top, j, rows);
      UNROLL for (int row = 0; row < ITEM_ROWS; row++) {
        from_a[k][row] = stored_or_zero(columns[k], row * WARP_SIZE);
      }
      from_x[k] = x.data[(is_plain ? j : min(j, a.cols - 1)) * x.stride];
    }
    scheduling_fence();
    UNROLL for (int k = 0; k < COLS_IN_FLIGHT; k++) {
      const value factor = as_seen_in(a, widen(from_x[k]));
      value column_sum = ZERO;
      UNROLL for (int row = 0; row < ITEM_ROWS; row++) {
        // A zero in place of an element would turn an infinity in x into NaN.
        if (!is_stored_at(columns[k], row * WARP_SIZE)) continue;
        row_sums[row] = multiply_add(widen(from_a[k][row]), factor, row_sums[row]);
        column_sum = multiply_add(widen(from_a[k][row]), row_factors[row], column_sum);
      }
      *sum_at(sums, lane * TILE_SIDE + left + k * WARPS) = as_seen_in(image, column_sum);
    }
  }
}

// The tile's row and column in a lower triangle of `blocks` by `blocks`. Tasks go down the columns,
// and each long column is paired with a short one.
INLINE int2 tile_of(int task, int blocks) {
  const int pair = task / (blocks + 1), position = task % (blocks + 1);
  return pair + position < blocks ? (int2)(pair + position, pair)
                                  : (int2)(position - 1, blocks - 1 - pair);
}

INLINE Range block_of(Matrix a, int number, int blocks) {
  const Range all = {0, a.rows};
  return subrange(all, TILE_SIDE, a.ku == 0 ? number : blocks - 1 - number);
}

INLINE void store_splits(Matrix a, Vector x, Range rows, Range cols, global value *of_rows,
                         global value *of_cols, local value *sums) {
  value row_sums[ITEM_ROWS];
  if (rows.first != cols.first && length_of(rows) + length_of(cols) == 2 * TILE_SIDE) {
    sum_tile(a, x, rows, cols, sums, row_sums, true);
  } else {
    sum_tile(a, x, rows, cols, sums, row_sums, false);
  }
  reduce_block(sums, TILE_SIDE, WARP_SIZE);
  store_split(of_cols, length_of(cols), sums);

  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (int row = 0; row < ITEM_ROWS; row++) {
    const int position = ITEM / WARP_SIZE * TILE_SIDE + row * WARP_SIZE + ITEM % WARP_SIZE;
    *sum_at(sums, position) = as_seen_in(a, row_sums[row]);
  }
  reduce_block(sums, TILE_SIDE, WARPS);
  DO_NOT_UNROLL for (int row = ITEM; row < length_of(rows); row += GROUP_SIZE) {
    of_rows[row] = *sum_at(sums, row) + diagonal_term(a, x, rows.first + row, cols);
  }
}

KERNEL level2_symmetric(const index tasks, const value alpha, MATRIX(a), VECTOR(x),
                        const value beta, VECTOR(y), PARTIALS) {
  LOCAL_SUMS(sums, WARPS * TILE_SIDE);
  DECLARE_HANDOVER;
  const Matrix a = MATRIX_OF(a);
  const Vector x = VECTOR_OF(x);
  const Epilogue scaling = {alpha, beta, false};
  const int blocks = DIVIDE_UP(a.rows, TILE_SIDE), splits = blocks + 1;
  global value *partials = SCRATCH_OF(value, partials);

  FOR_EACH_TASK(task) {
    barrier(CLK_LOCAL_MEM_FENCE);  // The previous task has finished with `sums`.
    const int2 tile = ONLY_COMBINES ? (int2)task : tile_of(task, blocks);
    // A second launch runs this with no rows, as PoCL 3.1 would get a branch around it wrong.
    const Range none = {0, 0};
    store_splits(a, x, ONLY_COMBINES ? none : block_of(a, tile.x, blocks),
                 ONLY_COMBINES ? none : block_of(a, tile.y, blocks),
                 partials + (tile.x * splits + tile.y) * TILE_SIDE,
                 partials + (tile.y * splits + tile.x + 1) * TILE_SIDE, sums);

    DO_NOT_UNROLL for (int side = 0; side < (ONLY_COMBINES ? 1 : 2); side++) {
      const int block = side == 0 ? tile.x : tile.y;
      const Range rows = block_of(a, block, blocks);
      const int height = COMBINES(block, splits) ? length_of(rows) : 0;
      Vector y = VECTOR_OF(y);
      y.data += rows.first * y.stride;
      combine_splits(partials + block * splits * TILE_SIDE, splits, TILE_SIDE, scaling, y, height,
                     sums);
    }
  }
}
