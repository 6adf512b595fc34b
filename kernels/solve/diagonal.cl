// TRSM and TRSV on a GPU, for the block on A's diagonal that begins at row `first`. B has only that
// block's rows, and a task is COLS of its columns.
//
// Needs: substitution.cl.
// Supplies: the kernel `solve_diagonal`.

// `batch` holds the strides of A and B, and the tasks of each member.
KERNEL solve_diagonal(const index tasks, const value alpha, MATRIX(a), MATRIX(b), const index first,
                      const long4 batch) {
  local Workspace space;
  FOR_EACH_TASK(task) {
    // A GPU divides 64-bit numbers slowly.
    const index member = task < batch.s2 ? 0 : task / batch.s2;
    const index col = (task - member * batch.s2) * COLS;
    Matrix a = MATRIX_OF(a), b = MATRIX_OF(b);
    a.data += member * batch.s0;
    b.data = strided_address(b, 0, col) + member * batch.s1;
    b.cols = min(b.cols - col, (index)COLS);
    substitute(diagonal_system(alpha, a, b, first), &space);
  }
}
