// Copies a block of a symmetric, Hermitian or triangular matrix, from `origin` on, into a dense
// one. A task is a nearly square patch, so it reads whole cache lines on both sides of the
// diagonal.
//
// Needs: nothing.
// Supplies: the kernel `gemm_expand`.

#define PATCH_ROWS SMALLER(GROUP_SIZE, 32)
#define PATCH_COLS 32

// A work-item loads so many neighbours in a row before it stores them, so that their latencies
// overlap. Where the row is contiguous, they also share a cache line.
#define IN_FLIGHT 4
#define COLS_AT_ONCE (GROUP_SIZE / PATCH_ROWS * IN_FLIGHT)

// From (row, col) of `a` to (i, j) of `dense`.
INLINE void expand_run(Matrix a, index row, index col, Matrix dense, index i, index j) {
  const Matrix side = (a.traits & MIRRORED) && !is_stored(a, row, col) ? mirror_image(a) : a;
  if (j + IN_FLIGHT <= dense.cols && is_plain_block(side, row, 1, col, IN_FLIGHT)) {
    value run[IN_FLIGHT];
    UNROLL for (int n = 0; n < IN_FLIGHT; n++) run[n] = load(strided_address(side, row, col + n));
    UNROLL for (int n = 0; n < IN_FLIGHT; n++) {
      store(strided_address(dense, i, j + n), as_seen_in(side, run[n]));
    }
  } else {
    for (int n = 0; n < IN_FLIGHT && j + n < dense.cols; n++) {
      store(strided_address(dense, i, j + n), matrix_at(a, row, col + n));
    }
  }
}

KERNEL gemm_expand(const index tasks, MATRIX(a), const long2 origin, MATRIX(dense)) {
  const Matrix a = MATRIX_OF(a), dense = MATRIX_OF(dense);
  // A panel is small enough to count its patches in 32 bits, which divide faster.
  const uint patches_m = DIVIDE_UP(dense.rows, PATCH_ROWS);
  FOR_EACH_TASK(task) {
    const index patch_n = (uint)task / patches_m, first_col = patch_n * PATCH_COLS;
    const index i = (task - patch_n * patches_m) * PATCH_ROWS + (uint)ITEM % PATCH_ROWS;
    const index end = i < dense.rows ? min(first_col + PATCH_COLS, dense.cols) : 0;
    for (index j = first_col + (uint)ITEM / PATCH_ROWS * IN_FLIGHT; j < end; j += COLS_AT_ONCE) {
      expand_run(a, origin.x + i, origin.y + j, dense, i, j);
    }
  }
}
