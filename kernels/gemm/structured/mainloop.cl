// A GEMM that reads a symmetric, Hermitian or triangular A in place. It takes A as the sum of what
// lies below its diagonal, what lies above it, and the diagonal itself. Strides alone find the
// elements of each, and no implied zero is multiplied, so no fix-up need follow. Unlike in the
// other kernels, C may have either layout.
//
// Needs: tile_loader.cl, ../split_k.cl, and a GROUP_SIZE of 128; TILE_M and TILE_N, which are 32
// times ITEM_M and 4 times ITEM_N, each of which is even and at most 8.
// Supplies: the kernel `gemm_structured`.

// B is loaded as if the tile were the widest, which the work-group divides evenly.
#define B_ROWS 32

typedef value Accumulators[ITEM_N][ITEM_M];

// Where a work-item's sub-tile starts. Four neighbours make a square, so that they share their
// reads of both operands.
#define ITEM_ROW (((ITEM >> 1 & 1) | (ITEM >> 3 << 1)) * ITEM_M)
#define ITEM_COL (((ITEM & 1) | (ITEM >> 1 & 2)) * ITEM_N)

// One k of the staged tiles, which meets the diagonal at `diagonal_row`.
INLINE void multiply_step(Accumulators acc, local const value *a_tile, local const value *b_tile,
                          int k, bool may_skip, enum Part part, int diagonal_row) {
  value a[ITEM_M], b[ITEM_N];
  load_fragment(a, a_tile + k * STAGE_LD(TILE_M) + ITEM_ROW, ITEM_M);
  load_fragment(b, b_tile + k * STAGE_LD(B_ROWS) + ITEM_COL, ITEM_N);
  UNROLL for (int i = 0; i < ITEM_M; i++) {
    if (may_skip && (ITEM_ROW + i - diagonal_row) * part <= 0) continue;
    UNROLL for (int j = 0; j < ITEM_N; j++) acc[j][i] = multiply_add(a[i], b[j], acc[j][i]);
  }
}

// Adds the product of one `part` of A, which the view `a` stores, over `k_range`.
INLINE void multiply_part(Accumulators acc, Matrix a, Matrix b, Tile tile, Range k_range,
                          enum Part part, local value *a_tile, local value *b_tile) {
  // A's elements all fit into a buffer, so its order fits into 32 bits.
  const int row = tile.row, first = k_range.first, end = k_range.end;
  Loader a_loader = loader_of(a, row, first, TILE_M);
  Loader b_loader = loader_of(b, tile.col, first, B_ROWS);
  b_loader.rows = min(b_loader.rows, TILE_N);
  element a_next[LOADS(TILE_M)], b_next[LOADS(B_ROWS)];
  fetch(a_next, &a_loader, TILE_M, end - first, part, row - first);
  fetch(b_next, &b_loader, B_ROWS, end - first, WHOLE, 0);
  DO_NOT_UNROLL for (int k = first; k < end; k += TILE_K) {
    stage(a_tile, a_next, &a_loader, TILE_M);
    stage(b_tile, b_next, &b_loader, B_ROWS);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int next = k + TILE_K;
    fetch(a_next, &a_loader, TILE_M, end - next, part, row - next);
    fetch(b_next, &b_loader, B_ROWS, end - next, WHOLE, 0);
    if (next <= row || k >= row + TILE_M) {
      _Pragma("unroll 4") for (int step = 0; step < TILE_K; step++) {
        multiply_step(acc, a_tile, b_tile, step, false, part, 0);
      }
    } else {
      DO_NOT_UNROLL for (int step = 0; step < TILE_K; step++) {
        multiply_step(acc, a_tile, b_tile, step, true, part, k + step - row);
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

// (row, col) is where the work-item's sub-tile starts. Clamped loads need no branch.
INLINE void multiply_diagonal(Accumulators acc, Matrix a, Matrix b, int row, index col) {
  const bool is_real = a.traits & (UNIT_DIAGONAL | HERMITIAN);
  value diagonal[ITEM_M];
  UNROLL for (int i = 0; i < ITEM_M; i++) {
    const int k = min(row + i, (int)a.rows - 1);
    diagonal[i] = a.traits & UNIT_DIAGONAL ? ONE : load(strided_address(a, k, k));
  }
  UNROLL for (int j = 0; j < ITEM_N; j++) {
    global const element *column = strided_address(b, min(col + j, b.rows - 1), 0);
    UNROLL for (int i = 0; i < ITEM_M; i++) {
      const value x = as_seen_in(b, load(column + min(row + i, (int)a.rows - 1) * b.col_stride));
      acc[j][i] += is_real ? real_part(diagonal[i]) * x : multiply(as_seen_in(a, diagonal[i]), x);
    }
  }
}

// All loads come before the first store, which they would otherwise have to wait for.
INLINE void store_sub_tile(Accumulators acc, Product p, int row, index col) {
  const int rows = min(p.c.rows - row, (index)ITEM_M), cols = min(p.c.cols - col, (index)ITEM_N);
  global output *corner = output_address(p.c, row, col);
  p.epilogue.has_real_diagonal = false;  // It never is, and now the compiler knows.
  const int cols_to_read = reads_c(p.epilogue) ? cols : 0;
  Accumulators old;
  UNROLL for (int j = 0; j < ITEM_N; j++) {
    UNROLL for (int i = 0; i < ITEM_M; i++) {
      global const output *from = corner + j * p.c.col_stride + i * p.c.row_stride;
      old[j][i] = i < rows && j < cols_to_read ? load_output(from) : ZERO;
    }
  }
  UNROLL for (int j = 0; j < ITEM_N; j++) {
    UNROLL for (int i = 0; i < ITEM_M; i++) {
      global output *to = corner + j * p.c.col_stride + i * p.c.row_stride;
      const value result = epilogue(p.epilogue, row + i, col + j, acc[j][i], old[j][i]);
      if (i < rows && j < cols) store(to, result);
    }
  }
}

KERNEL gemm_structured(const index tasks, PRODUCT, TILING, SPLIT_K) {
  local real2 a_pairs[TILE_K * STAGE_LD(TILE_M) * PARTS / 2];
  local real2 b_pairs[TILE_K * STAGE_LD(B_ROWS) * PARTS / 2];
  local uint spare;
  FOR_EACH_TASK(number) {
    const Task task = task_at(TILING_OF(TILE_M, TILE_N), number);
    const Product p = PRODUCT_OF(0);
    Accumulators acc;
    UNROLL for (int j = 0; j < ITEM_N; j++) {
      UNROLL for (int i = 0; i < ITEM_M; i++) acc[j][i] = ZERO;
    }
    DO_NOT_UNROLL for (int pass = 0; pass < (p.a.traits & MIRRORED ? 2 : 1); pass++) {
      const Matrix a = pass == 0 ? p.a : mirror_image(p.a);
      const enum Part part = a.ku == 0 ? BELOW_DIAGONAL : ABOVE_DIAGONAL;
      const Range stored = {part == BELOW_DIAGONAL ? 0 : task.tile.row,
                            part == BELOW_DIAGONAL ? min(task.tile.row + TILE_M, a.cols) : a.cols};
      multiply_part(acc, a, p.b, task.tile, intersect(task.k_range, stored), part,
                    (local value *)a_pairs, (local value *)b_pairs);
    }
    if (REDUCE_SPLITS(acc, p, task, &spare)) {
      multiply_diagonal(acc, p.a, p.b, task.tile.row + ITEM_ROW, task.tile.col + ITEM_COL);
      store_sub_tile(acc, p, task.tile.row + ITEM_ROW, task.tile.col + ITEM_COL);
    }
  }
}
