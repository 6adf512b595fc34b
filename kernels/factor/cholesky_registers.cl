// Right-looking Cholesky factorization of a panel of WIDTH columns, with one row in the registers
// of each work-item. The first WIDTH lanes of a team have the block on the diagonal, and the others
// a band of the rows below it. Every team factorizes that block for itself, so none waits for
// another.
//
// They all read the block, so none may overwrite it. A launch therefore stores either the rows
// below one block, or else any number of blocks.
//
// Needs: integers.cl, team.cl and cholesky_info.cl; IS_COLUMN_MAJOR; and WIDTH, at most TEAM.
// Supplies: the kernel `cholesky_registers`.

// The loop over the columns is not unrolled, so a row moves left by one register in each step.
// After so many steps another loop takes over, which leaves out the registers that have emptied.
#define PHASE SMALLER(WIDTH, LARGER(8, WIDTH / 4))

// Leaves a lane's element of column j for its team, which finds them from the pivot on. In place of
// the pivot it finds the reciprocal of its root. That is slow, so it is computed early.
INLINE void publish(local value *column, int j, value element, real pivot) {
  const value published = LANE == j ? from_real(rsqrt(pivot)) : element;
  if (LANE < WIDTH) column[(uint)(LANE - j) % WIDTH] = published;
}

// `part` holds the first column, the teams of each member, and whether they store blocks. `batch`
// holds the stride and the count.
KERNEL cholesky_registers(const index tasks, MATRIX(a), const long2 batch, const long4 part,
                          INTEGERS(info)) {
  // Steps take the two in turn, which spares each a barrier.
  local value columns[2][TEAMS][WIDTH] __attribute__((aligned(16)));
  local Ballot ballot;
  const bool stores_blocks = part.s2;
  FOR_EACH_TASK(task) {
    const index team = team_member(task), member = part.s1 == 1 ? team : team / part.s1;
    const int number = team - member * part.s1;
    Matrix a = member_of(MATRIX_OF(a), batch.s0, member);
    if (IS_COLUMN_MAJOR) a.row_stride = 1;  // Now the compiler knows.
    const int first = part.s0 + (stores_blocks ? number * WIDTH : 0);
    const bool is_in_block = LANE < WIDTH, stores = is_in_block == stores_blocks;
    const index i = first + LANE + (is_in_block ? 0 : (index)number * (TEAM - WIDTH));
    const bool exists = member < batch.s1 && i < a.rows && (is_in_block || stores);
    const int length = exists ? min(LANE + 1, WIDTH) : 0;

    value row[WIDTH];
    global element *to = strided_address(a, i, first);
    UNROLL for (int j = 0; j < WIDTH; j++) row[j] = j < length ? load(to + j * a.col_stride) : ZERO;
    // It loses the squares of the stored factors, so a pivot that can be exactly 0 mostly is.
    real pivot = exists && is_in_block ? real_part(load(strided_address(a, i, i))) : 1;
    local value *column = columns[0][(uint)ITEM / TEAM], *next = columns[1][(uint)ITEM / TEAM];
    publish(column, 0, row[0], pivot);
    UNROLL for (int live = WIDTH; live > 0; live -= PHASE) {
      DO_NOT_UNROLL for (int j = WIDTH - live; j < WIDTH - live + PHASE; j++) {
        team_barrier();
        const value finished = row[0] * real_part(column[0]);
        const value reduced = multiply_add(-finished, conjugate(finished), from_real(pivot));
        if (j < LANE) pivot = real_part(reduced);
        const value factor = -finished * real_part(column[0]);
        UNROLL for (int k = 1; k < WIDTH; k++) {
          if (k < live) row[k - 1] = multiply_add(factor, conjugate(column[k]), row[k]);
        }
        publish(next, j + 1, row[0], pivot);
        if (stores && exists && j < LANE) store(to + j * a.col_stride, finished);
        local value *const used = column;
        column = next, next = used;
      }
    }
    if (stores_blocks && exists) store(strided_address(a, i, i), from_real(root_of(pivot)));

    team_barrier();
    const bool reports = member < batch.s1 && part.s0 + WIDTH >= a.cols;
    report_info(a, reports, INTEGERS_OF(info, member), &ballot);
  }
}
