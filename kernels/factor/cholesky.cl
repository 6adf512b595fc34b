// Left-looking Cholesky factorization of a block on the diagonal of a lower triangle, in local
// memory.
//
// Needs: integers.cl, team.cl and cholesky_info.cl. LARGEST_TEAM is at least the block's order.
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

// Every lane computes the pivot, which spares a barrier.
INLINE void factor_column(local BlockRow *block, int order, int j) {
  real pivot = real_part(block[j][j]);
  for (int k = 0; k < j; k++) pivot -= real_part(multiply(block[j][k], conjugate(block[j][k])));
  const real root = root_of(pivot);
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
    team_barrier();
    report_info(a, order > 0 && range.s1 == a.rows, INTEGERS_OF(info, member), &ballot);
  }
}
