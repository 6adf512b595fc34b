// Exchanges rows in all columns of B but those that it is to skip. A work-item takes a run of
// columns, which is longer than one only if they are contiguous.
//
// Needs: integers.cl and exchange.cl.
// Supplies: the kernel `apply_pivots`.

// `batch` holds the stride and the count, and `columns` the length of a run, the runs in a member,
// and the range to skip.
KERNEL apply_pivots(const index tasks, INTEGERS(pivots), const long2 steps, const int is_backward,
                    MATRIX(b), const long2 batch, const long4 columns) {
  FOR_EACH_TASK(task) {
    const index run = task * GROUP_SIZE + ITEM, member = run < columns.s1 ? 0 : run / columns.s1;
    if (member >= batch.s1) continue;
    const Matrix b = member_of(MATRIX_OF(b), batch.s0, member);
    index col = (run - member * columns.s1) * columns.s0;
    if (col >= columns.s2) col += columns.s3 - columns.s2;
    const int cols = min(columns.s0, b.cols - col);
    global const int *pivots = INTEGERS_OF(pivots, member);
    const Range range = {steps.s0, steps.s1};
    if (cols == 1) {
      exchange_rows(b, col, 1, pivots, range, is_backward);
    } else {
      exchange_rows(b, col, cols, pivots, range, is_backward);
    }
  }
}
