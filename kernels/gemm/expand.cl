// Writes out rows of a symmetric, Hermitian or triangular matrix as a dense one, from `corner` on.
// A task is a squarish patch, so that it reads whole cache lines on either side of the diagonal.

#define PATCH_ROWS SMALLER(GROUP_SIZE, 32)
#define PATCH_COLS 32

KERNEL gemm_expand(const index tasks, MATRIX(a), const long2 corner, MATRIX(dense)) {
  const Matrix a = MATRIX_OF(a), dense = MATRIX_OF(dense);
  const index down = DIVIDE_UP(dense.rows, PATCH_ROWS);
  FOR_EACH_TASK(task) {
    const index across = task / down, left = across * PATCH_COLS;
    const index i = (task - across * down) * PATCH_ROWS + (uint)ITEM % PATCH_ROWS;
    const index end = i < dense.rows ? min(left + PATCH_COLS, dense.cols) : 0;
    for (index j = left + (uint)ITEM / PATCH_ROWS; j < end; j += GROUP_SIZE / PATCH_ROWS) {
      store(strided_address(dense, i, j), matrix_at(a, corner.x + i, corner.y + j));
    }
  }
}
