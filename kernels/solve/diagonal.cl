// TRSM and TRSV on a GPU, for the block on A's diagonal that begins at row `first`. B has only that
// block's rows, and a task is COLS of its columns.
//
// Needs: substitution.cl.
// Supplies: the kernel `solve_diagonal`.

KERNEL solve_diagonal(const index tasks, const value alpha, MATRIX(a), MATRIX(b),
                      const index first) {
  local Workspace space;
  FOR_EACH_TASK(task) {
    Matrix b = MATRIX_OF(b);
    b.data = strided_address(b, 0, task * COLS);
    b.cols = min(b.cols - task * COLS, (index)COLS);
    substitute(diagonal_system(alpha, MATRIX_OF(a), b, first), &space);
  }
}
