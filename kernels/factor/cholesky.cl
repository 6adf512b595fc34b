// Left-looking Cholesky factorization of a block on the diagonal of a lower triangle, in local
// memory. Where a pivot is not positive, it is left on the diagonal, and the later columns are
// garbage. So the launch for the last block finds `info` there, and never reads it.
//
// Needs: integers.cl and team.cl. LARGEST_TEAM is at least the block's order.
// Supplies: the kernel `cholesky_block`.

// The further column avoids bank conflicts, and takes the factor's diagonal, while the others still
// read that of A.
typedef value BlockRow[LARGEST_TEAM + 1];
#define DIAGONAL LARGEST_TEAM

// From the block that starts at `first` on A's diagonal to local memory, or back.
INLINE void move_block(Matrix a, int first, int order, local BlockRow *block, bool is_back) {
  for (int line = 0; line < order; line++) {
    for (int place = LANE; place < order; place += TEAM) {
      // Neighbouring lanes take neighbours in memory.
      const int i = a.row_stride == 1 ? place : line, j = a.row_stride == 1 ? line : place;
      global element *stored = strided_address(a, first + i, first + j);
      if (i >= j && is_back) store(stored, block[i][i == j ? DIAGONAL : j]);
      if (i >= j && !is_back) block[i][j] = load(stored);
    }
  }
}

INLINE bool is_positive(real x) { return BITS_OF(x) > 0 && !is_nan(x); }

// Every lane computes the pivot, which spares a barrier.
INLINE void factor_column(local BlockRow *block, int order, int j) {
  real pivot = real_part(block[j][j]);
  for (int k = 0; k < j; k++) pivot -= real_part(multiply(block[j][k], conjugate(block[j][k])));
  const real root = is_positive(pivot) ? sqrt(pivot) : pivot;
  if (LANE == 0) block[j][DIAGONAL] = from_real(root);
  for (int i = j + 1 + LANE; i < order; i += TEAM) {
    value sum = block[i][j];
    for (int k = 0; k < j; k++) sum = multiply_add(-block[i][k], conjugate(block[j][k]), sum);
    block[i][j] = sum / root;
  }
}

// `range` holds the block's first row and its end, and `batch` the stride and the count.
KERNEL cholesky_block(const index tasks, MATRIX(a), const long2 batch, const long2 range,
                      INTEGERS(info)) {
  local BlockRow blocks[TEAMS][LARGEST_TEAM];
  local Ballot ballot;
  local BlockRow *block = blocks[(uint)ITEM / TEAM];
  const int first = range.s0, steps = range.s1 - first;
  FOR_EACH_TASK(task) {
    const index member = team_member(task);
    const int order = member < batch.s1 ? steps : 0;
    const Matrix a = member_of(MATRIX_OF(a), batch.s0, member);
    move_block(a, first, order, block, false);
    DO_NOT_UNROLL for (int j = 0; j < steps; j++) {
      team_barrier();
      if (j < order) factor_column(block, order, j);
    }
    team_barrier();
    move_block(a, first, order, block, true);

    const int checked = order > 0 && range.s1 == a.rows ? range.s1 : 0;
    Candidate failure = NO_CANDIDATE;
    for (int i = LANE; i < checked; i += TEAM) {
      const value root = i < first ? load(strided_address(a, i, i)) : block[i - first][DIAGONAL];
      failure = with_failure(failure, !is_positive(real_part(root)), i);
    }
    failure = best_of_team(failure, &ballot);
    if (checked > 0 && LANE == 0) *INTEGERS_OF(info, member) = info_of(failure);
    team_barrier();
  }
}
