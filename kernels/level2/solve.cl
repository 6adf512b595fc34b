// TRSV for a block on the diagonal, by left-looking blocked substitution in one work-group. It
// takes TILE_SIDE rows at a time: all work-items subtract the contributions of the block's solved
// unknowns, and then TILE_SIDE of them solve the small triangle that is left. It serves CPUs and
// narrow bands. A GPU solves the other triangles with the kernels in ../solve/.
//
// Needs: common/divide.cl and row_reduce.cl.
// Supplies: the kernel `level2_solve`.

#define TILE_SIDE (GROUP_SIZE >= 256 ? 16 : GROUP_SIZE >= 64 ? 8 : GROUP_SIZE >= 16 ? 4 : 1)
#define THREADS_PER_ROW (GROUP_SIZE / TILE_SIDE)

// Turns the first `count` of `residuals` into solutions. `triangle` is lower and column-major.
INLINE void substitute(Matrix a, local const value *triangle, local value *residuals, int count) {
  const index bandwidth = max(a.kl, a.ku);
  DO_NOT_UNROLL for (int col = 0; col < TILE_SIDE; col++) {
    if (ITEM == col && col < count && !(a.traits & UNIT_DIAGONAL)) {
      residuals[col] = divide(residuals[col], triangle[col * TILE_SIDE + col]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (col < ITEM && ITEM < count && ITEM - col <= bandwidth) {
      residuals[ITEM] -= multiply(triangle[col * TILE_SIDE + ITEM], residuals[col]);
    }
  }
}

KERNEL level2_solve(const index tasks, MATRIX(a), VECTOR(x), const long2 rows) {
  local value triangle[TILE_SIDE * TILE_SIDE], residuals[GROUP_SIZE];
  const Matrix a = MATRIX_OF(a);
  const Vector x = VECTOR_OF(x);
  const Range block = {rows.s0, rows.s1};
  const int row = ITEM % TILE_SIDE, thread = ITEM / TILE_SIDE;
  // An upper triangle is a lower one from the far end.
  const bool is_lower = a.ku == 0;
  const int direction = is_lower ? 1 : -1;

  // There is one task, and a CPU's other work-groups have nothing to do.
  const index length = get_group_id(0) < tasks ? length_of(block) : 0;
  for (index done = 0; done < length; done += TILE_SIDE) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);  // The solved rows are in x.
    const int count = min(length - done, (index)TILE_SIDE);
    const index corner = is_lower ? block.first + done : block.end - 1 - done;
    const Range solved = {is_lower ? block.first : corner + 1, is_lower ? corner : block.end};
    const index i = corner + direction * row;

    value residual = ZERO;
    if (row < count) {
      if (thread == 0) residual = vector_at(x, i);
      if (thread <= row) {
        triangle[thread * TILE_SIDE + row] = matrix_at(a, i, corner + direction * thread);
      }
      residual -= partial_row_sum(a, x, i, solved, thread, THREADS_PER_ROW);
    }
    residuals[ITEM] = residual;
    reduce_rows(residuals, GROUP_SIZE, TILE_SIDE, THREADS_PER_ROW);
    substitute(a, triangle, residuals, count);
    if (ITEM < count) vector_set(x, i, residuals[ITEM]);
  }
}
