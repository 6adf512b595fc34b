// LU factorization of a panel with partial pivoting, in registers. A team has a slab of WIDTH
// columns at a time, of which each work-item holds ROWS rows. It applies the earlier slabs' steps
// to that, and then takes the slab's own.
//
// The pivoting is implicit: a row stays with its work-item, and is open until it becomes a pivot's.
// With one row each, the work-items exchange the panel's rows at the end. With more, a later launch
// must, along with those of the other columns.
//
// Needs: integers.cl, team.cl, pivot.cl and search.cl; IS_COLUMN_MAJOR; WIDTH; ROWS, at most 32;
// and MOST_STEPS, the most columns of a panel, which is at most TEAM.
// Supplies: the kernel `lu_registers`.

#define AT(i, j) strided_address(panel, i, j)

#define FOR_EACH_ROW(n) UNROLL for (int n = 0; n < ROWS; n++)
#define IS_OPEN(slab, n) (((slab)->open >> (n) & 1) != 0)

// Row n of a work-item is row LANE + n * TEAM of the panel.
typedef struct {
  value at[ROWS][WIDTH];
  uint open;  // A bit for each row.
  // Where the exchanges so far would have moved row 0. No other is high enough to be displaced.
  int place;
} Slab;

// What a team shares of each step: the search, the pivot's row, and that row's elements in the slab
// from the pivot on.
typedef struct {
  value upper[MOST_STEPS][WIDTH] __attribute__((aligned(16)));
  Search searches[MOST_STEPS];
  int rows[MOST_STEPS];
  uint first_failure;  // It is one less than `info`.
} Pivots;

INLINE void load_slab(Slab *slab, Matrix panel, int col) {
  const int rows = DIVIDE_UP((int)panel.rows - LANE, TEAM);
  slab->open = rows > 0 ? ~0u >> (32 - rows) : 0;
  UNROLL for (int j = 0; j < WIDTH; j++) {
    global const element *column = AT(LANE, col + j);
    const int loaded = col + j < panel.cols ? rows : 0;
    FOR_EACH_ROW(n) slab->at[n][j] = n < loaded ? load(column + n * TEAM * panel.row_stride) : ZERO;
  }
}

// Each row has its own branch, since dynamic indexing would spill the slab.
INLINE void close_row(Slab *slab, int row, local value *upper) {
  const uint own = 1u << (ROWS == 1 ? 0 : (uint)row / TEAM);
  slab->open &= ~own;
  FOR_EACH_ROW(n) {
    if ((own >> n & 1) == 0) continue;
    UNROLL for (int j = 0; j < WIDTH; j++) upper[j] = slab->at[n][j];
  }
}

// Applies step k of an earlier slab. Rows that are closed turn into garbage.
INLINE void repeat_step(Slab *slab, Matrix panel, int k, local const value *upper) {
  global const element *column = AT(LANE, k);
  value factors[ROWS];
  FOR_EACH_ROW(n) factors[n] = IS_OPEN(slab, n) ? load(column + n * TEAM * panel.row_stride) : ZERO;
  FOR_EACH_ROW(n) {
    value *row = slab->at[n];
    UNROLL for (int j = 0; j < WIDTH; j++) row[j] = multiply_add(-factors[n], upper[j], row[j]);
  }
}

// It goes by places, so that of equals the winner is LAPACK's.
INLINE Candidate own_candidate(const Slab *slab) {
  real_bits largest = NO_CANDIDATE.key;
  int best = 0;
  UNROLL for (int n = 1; n < ROWS; n++) {
    const real_bits key = pivot_key(slab->at[n][0]);
    const bool is_larger = IS_OPEN(slab, n) & (key > largest);
    largest = is_larger ? key : largest, best = is_larger ? n : best;
  }
  const real_bits first_key = IS_OPEN(slab, 0) ? pivot_key(slab->at[0][0]) : NO_CANDIDATE.key;
  const Candidate first = {first_key, slab->place}, rest = {largest, LANE + best * TEAM};
  return ROWS == 1 ? first : better_of(first, rest);
}

// Stores the slab's first column, which is the panel's column k, as one of L. The others move left,
// so that the loop over the steps need not be unrolled.
INLINE void take_step(Slab *slab, Matrix panel, int k, local const value *upper) {
  const Divisor pivot = divisor_of(upper[0]);
  if (pivot.factor != 1) {
    FOR_EACH_ROW(n) slab->at[n][0] = value_barrier(slab->at[n][0] * pivot.factor);
  }
  global element *column = AT(LANE, k);
  FOR_EACH_ROW(n) {
    const value factor = divide_by_reciprocal(slab->at[n][0], pivot.scaled, pivot.reciprocal);
    if (IS_OPEN(slab, n)) store(column + n * TEAM * panel.row_stride, factor);
    UNROLL for (int j = 1; j < WIDTH; j++) {
      slab->at[n][j - 1] = multiply_add(-factor, upper[j], slab->at[n][j]);
    }
  }
}

// Lane k stores what the slab from column `col` on has of U's row k.
INLINE void store_upper(Matrix panel, int col, local const Pivots *pivots) {
  const int first = max(LANE, col), length = min((int)panel.cols, col + WIDTH) - first;
  global element *to = AT(pivots->rows[LANE], first);
  UNROLL for (int j = 0; j < WIDTH; j++) {
    if (j < length) store(to + j * panel.col_stride, pivots->upper[LANE][j]);
  }
}

INLINE void move_rows(Matrix panel, int cols, int place) {
  const int moved = LANE < panel.rows && place != LANE ? cols : 0;
  DO_NOT_UNROLL for (int col = 0; col < cols; col += WIDTH) {
    value row[WIDTH];
    UNROLL for (int j = 0; j < WIDTH; j++) {
      row[j] = col + j < moved ? load(AT(LANE, col + j)) : ZERO;
    }
    team_barrier();
    UNROLL for (int j = 0; j < WIDTH; j++) {
      if (col + j < moved) store(AT(place, col + j), row[j]);
    }
  }
}

// The panel holds A from row and column `first` on, in place or as a copy. `batch` holds the
// strides of both, and the count.
KERNEL lu_registers(const index tasks, MATRIX(a), MATRIX(panel), const long4 batch,
                    const index first, INTEGERS(pivots), INTEGERS(info)) {
  local Pivots all_pivots[TEAMS];
  local Pivots *own = &all_pivots[(uint)ITEM / TEAM];
  const int cols = MATRIX_OF(panel).cols, steps = min(MATRIX_OF(panel).rows, (index)cols);
  FOR_EACH_TASK(task) {
    const index member = team_member(task);
    const bool exists = member < batch.s2;
    Matrix panel = member_of(MATRIX_OF(panel), batch.s1, member);
    if (IS_COLUMN_MAJOR) panel.row_stride = 1;  // Now the compiler knows.
    if (!exists) panel.rows = 0;

    if (LANE < MOST_STEPS) own->searches[LANE] = NEW_SEARCH;
    if (LANE == 0) own->first_failure = -1;
    team_barrier();
    Slab slab;
    slab.place = LANE;
    Candidate failure = NO_CANDIDATE;
    DO_NOT_UNROLL for (int col = 0; col < cols; col += WIDTH) {
      load_slab(&slab, panel, col);
      DO_NOT_UNROLL for (int k = 0; k < min(col, steps); k++) {
        const bool has_row = exists && (uint)own->rows[k] % TEAM == LANE;
        if (has_row) close_row(&slab, own->rows[k], own->upper[k]);
        team_barrier();
        if (exists) repeat_step(&slab, panel, k, own->upper[k]);
      }
      const int end = min(col + WIDTH, steps);
      DO_NOT_UNROLL for (int k = col; k < end; k++) {
        const Candidate candidate = own_candidate(&slab);
        const Candidate best = search(candidate, &own->searches[k]);
        const bool has_won = candidate.key >= 0 && candidate.row == best.row;
        const bool first_has_won = has_won && IS_OPEN(&slab, 0) && best.row == slab.place;
        if (has_won) {
          own->rows[k] = first_has_won ? LANE : best.row;
          close_row(&slab, first_has_won ? LANE : best.row, own->upper[k]);
          INTEGERS_OF(pivots, member)[first + k] = first + best.row + 1;
        }
        slab.place = first_has_won ? k : slab.place == k ? best.row : slab.place;
        failure = with_failure(failure, best.key == 0, first + k);
        team_barrier();
        if (exists) take_step(&slab, panel, k, own->upper[k]);
      }
      if (exists && LANE < end) store_upper(panel, col, own);
      team_barrier();
    }
    if (ROWS == 1) move_rows(panel, cols, slab.place);

    const Matrix a = member_of(MATRIX_OF(a), batch.s0, member);
    const bool reports = exists && first + steps == min(a.rows, a.cols);
    failure = first_zero_pivot(failure, a, 0, reports ? first : 0);
    if (failure.key == 1) atomic_min(&own->first_failure, failure.row);
    team_barrier();
    if (reports && LANE == 0) *INTEGERS_OF(info, member) = own->first_failure + 1;
    team_barrier();
  }
}
