// LU factorization of a panel with partial pivoting, in Crout's order: step j computes column j of
// L and row j of U from the finished ones. So each element is written only twice, and a panel of
// any height stays in global memory, where the cache serves it.
//
// Needs: integers.cl, team.cl and pivot.cl; IS_COLUMN_MAJOR; and STRIP, the rows that a work-item
// updates at once.
// Supplies: the kernel `lu_panel`.

#define AT(i, j) strided_address(panel, i, j)

// Subtracts the earlier columns' terms from `count` of a lane's rows in column j, from row i on.
INLINE Candidate update_strip(Matrix panel, index i, int count, int j, Candidate best) {
  value sums[STRIP];
  UNROLL for (int n = 0; n < count; n++) sums[n] = load(AT(i + n * TEAM, j));
  for (int k = 0; k < j; k++) {
    const value factor = -load(AT(k, j));
    UNROLL for (int n = 0; n < count; n++) {
      sums[n] = multiply_add(load(AT(i + n * TEAM, k)), factor, sums[n]);
    }
  }
  real_bits largest = 0;
  UNROLL for (int n = 0; n < count; n++) {
    store(AT(i + n * TEAM, j), sums[n]);
    largest = max(largest, pivot_key(sums[n]));
  }
  if (largest <= best.key) return best;
  UNROLL for (int n = count - 1; n >= 0; n--) {
    if (pivot_key(sums[n]) == largest) best = (Candidate){largest, i + n * TEAM};
  }
  return best;
}

// Gives the lane's candidate for the pivot.
INLINE Candidate update_column(Matrix panel, int j) {
  Candidate best = NO_CANDIDATE;
  index i = j + LANE;
  DO_NOT_UNROLL for (; i + (STRIP - 1) * TEAM < panel.rows; i += STRIP * TEAM) {
    best = update_strip(panel, i, STRIP, j, best);
  }
  DO_NOT_UNROLL for (; i < panel.rows; i += TEAM) best = update_strip(panel, i, 1, j, best);
  return best;
}

INLINE void swap_rows(Matrix panel, int j, int other) {
  for (int col = LANE; col < panel.cols; col += TEAM) {
    const value upper = load(AT(j, col)), lower = load(AT(other, col));
    store(AT(j, col), lower);
    store(AT(other, col), upper);
  }
}

INLINE void update_row(Matrix panel, int j) {
  for (int col = j + 1 + LANE; col < panel.cols; col += TEAM) {
    value sum = load(AT(j, col));
    for (int k = 0; k < j; k++) sum = multiply_add(-load(AT(j, k)), load(AT(k, col)), sum);
    store(AT(j, col), sum);
  }
}

// Below a pivot of zero there are only zeros.
INLINE void divide_column(Matrix panel, int j) {
  const value pivot = load(AT(j, j)), reciprocal = safe_reciprocal(pivot);
  if (is_zero(pivot)) return;
  if (!is_zero(reciprocal) && pivot_key(reciprocal) < INFINITY_BITS) {
    for (index i = j + 1 + LANE; i < panel.rows; i += TEAM) {
      store(AT(i, j), divide_by_reciprocal(load(AT(i, j)), pivot, reciprocal));
    }
  } else {
    DO_NOT_UNROLL for (index i = j + 1 + LANE; i < panel.rows; i += TEAM) {
      store(AT(i, j), divide(load(AT(i, j)), pivot));
    }
  }
}

// The panel holds A from row and column `first` on, in place or as a copy. `batch` holds the
// strides of both, and the count.
KERNEL lu_panel(const index tasks, MATRIX(a), MATRIX(panel), const long4 batch, const index first,
                INTEGERS(pivots), INTEGERS(info)) {
  local Ballot ballot;
  const int steps = min(MATRIX_OF(panel).rows, MATRIX_OF(panel).cols);
  FOR_EACH_TASK(task) {
    const index member = team_member(task);
    const bool exists = member < batch.s2;
    Matrix panel = member_of(MATRIX_OF(panel), batch.s1, member);
    if (IS_COLUMN_MAJOR) panel.row_stride = 1;  // Now the compiler knows.
    if (!exists) panel.rows = panel.cols = 0;

    DO_NOT_UNROLL for (int j = 0; j < steps; j++) {
      const int pivot_row = best_of_team(update_column(panel, j), &ballot).row;
      swap_rows(panel, j, pivot_row);
      if (exists && LANE == 0) INTEGERS_OF(pivots, member)[first + j] = first + pivot_row + 1;
      team_barrier();
      update_row(panel, j);
      if (exists) divide_column(panel, j);
      team_barrier();
    }

    const Matrix a = member_of(MATRIX_OF(a), batch.s0, member);
    const bool reports = exists && first + steps == min(a.rows, a.cols);
    Candidate failure = first_zero_pivot(NO_CANDIDATE, a, 0, reports ? first : 0);
    failure = best_of_team(first_zero_pivot(failure, panel, first, reports ? steps : 0), &ballot);
    if (reports && LANE == 0) *INTEGERS_OF(info, member) = info_of(failure);
    team_barrier();
  }
}
