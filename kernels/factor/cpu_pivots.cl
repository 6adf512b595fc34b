// Exchanges the rows of B on a CPU. A core takes a run of columns, which is longer than one only if
// they are contiguous.
//
// Needs: integers.cl and exchange.cl.
// Supplies: the kernel `cpu_pivots`.

// `batch` holds the stride and the count, and `runs` the length of one and the number in a member.
KERNEL cpu_pivots(const index tasks, INTEGERS(pivots), const long2 steps, const int is_backward,
                  MATRIX(b), const long2 batch, const long2 runs) {
  FOR_EACH_TASK(run) {
    const index member = run < runs.s1 ? 0 : run / runs.s1;
    const index col = (run - member * runs.s1) * runs.s0;
    const Matrix b = member_of(MATRIX_OF(b), batch.s0, member);
    const int cols = min(runs.s0, b.cols - col);
    global const int *pivots = INTEGERS_OF(pivots, member);
    const Range range = {steps.s0, steps.s1};
    if (cols == 1) {
      exchange_rows(b, col, 1, pivots, range, is_backward);
    } else {
      exchange_rows(b, col, cols, pivots, range, is_backward);
    }
  }
}
