// Solves a batch of systems that are too small to share among work-items: each takes one right-hand
// side, in place. It is TRSM with one triangle, and POTRS or GETRS with two.
//
// Needs: common/divide.cl, level3/as_lower.cl, factor/integers.cl and factor/exchange.cl.
// Supplies: the kernel `solve_small`.

// As in src/plan/factor/small.rs.
enum Step { EXCHANGE_BEFORE = 1, SECOND_TRIANGLE = 2, EXCHANGE_AFTER = 4 };

INLINE void substitute(value alpha, Matrix triangle, Matrix column) {
  const bool is_upper = triangle.ku != 0;
  const Matrix a = as_lower(triangle, is_upper), x = is_upper ? reverse_rows(column) : column;
  DO_NOT_UNROLL for (int i = 0; i < a.rows; i++) {
    value sum = scale(alpha, load(strided_address(x, i, 0)));
    for (int k = 0; k < i; k++) {
      const value factor = as_seen_in(a, load(strided_address(a, i, k)));
      sum = multiply_add(-factor, load(strided_address(x, k, 0)), sum);
    }
    if (!(a.traits & UNIT_DIAGONAL)) sum = divide(sum, matrix_at(a, i, i));
    store(strided_address(x, i, 0), sum);
  }
}

// `batch` holds the strides of A and B, the count, and the further steps.
KERNEL solve_small(const index tasks, const value alpha, MATRIX(first), MATRIX(second),
                   INTEGERS(pivots), MATRIX(b), const long4 batch) {
  FOR_EACH_TASK(task) {
    const index position = task * GROUP_SIZE + ITEM, member = position / MATRIX_OF(b).cols;
    if (member >= batch.s2) continue;
    Matrix column = member_of(MATRIX_OF(b), batch.s1, member);
    column.data = strided_address(column, 0, position - member * column.cols);
    global const int *pivots = INTEGERS_OF(pivots, member);
    const Range steps = {0, column.rows};

    if (batch.s3 & EXCHANGE_BEFORE) exchange_rows(column, 0, 1, pivots, steps, false);
    substitute(alpha, member_of(MATRIX_OF(first), batch.s0, member), column);
    if (batch.s3 & SECOND_TRIANGLE) {
      substitute(ONE, member_of(MATRIX_OF(second), batch.s0, member), column);
    }
    if (batch.s3 & EXCHANGE_AFTER) exchange_rows(column, 0, 1, pivots, steps, true);
  }
}
