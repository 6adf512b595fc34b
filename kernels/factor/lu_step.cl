// LU factorization of a panel that is too tall for one work-group, with a launch for each step.
// Each task leaves its candidate for the next pivot in scratch, and in the next launch every
// work-group picks the best of those. So none waits for another.
//
// The pivoting is implicit, as in lu_registers.cl, so a pivot's row stays as it is while all read
// it.
//
// Needs: integers.cl, team.cl, pivot.cl and search.cl; and RUN, the elements of a row that a
// work-item has at a time, at least 2. The work-group is one team.
// Supplies: the kernel `lu_step`.

#define AT(i, j) strided_address(panel, i, j)
// The place of a row that has been a pivot's.
#define CLOSED -1

// A candidate by its place, and the row that it is in.
typedef struct {
  long key;
  int place, row;
} Nominee;

#define NO_NOMINEE ((Nominee){-1, 0, 0})

INLINE Candidate candidate_of(Nominee x) { return (Candidate){x.key, x.place}; }

INLINE Nominee better_nominee(Nominee x, Nominee y) {
  return y.key > x.key || (y.key == x.key && y.place < x.place) ? y : x;
}

typedef struct {
  Search search;
  int row;
} Election;

// All work-items call it.
INLINE Nominee elect(Nominee own, local Election *election) {
  team_barrier();
  if (ITEM == 0) election->search = NEW_SEARCH, election->row = 0;
  team_barrier();
  const Candidate best = search(candidate_of(own), &election->search);
  if (own.key >= 0 && own.place == best.row) election->row = own.row;
  team_barrier();
  return (Nominee){best.key, best.row, election->row};
}

// Applies step k to row i if that `is_open`, and gives its element of the next column. No load
// depends on another, so their latencies overlap.
INLINE value eliminate(Matrix panel, index i, bool is_open, int k, int pivot_row) {
  const value pivot = load(AT(pivot_row, k)), own = load(AT(i, k));
  value next = ZERO;
  DO_NOT_UNROLL for (int first = k; first < panel.cols; first += RUN) {
    value run[RUN], upper[RUN];
    UNROLL for (int n = 0; n < RUN; n++) {
      const int j = min(first + n, (int)panel.cols - 1);
      run[n] = load(AT(i, j)), upper[n] = load(AT(pivot_row, j));
    }
    const Divisor divisor = divisor_of(pivot);
    const value scaled = value_barrier(own * divisor.factor);
    const value factor = divide_by_reciprocal(scaled, divisor.scaled, divisor.reciprocal);
    UNROLL for (int n = 0; n < RUN; n++) {
      run[n] = first + n == k ? factor : multiply_add(-factor, upper[n], run[n]);
      if (is_open && first + n < panel.cols) store(AT(i, first + n), run[n]);
    }
    if (first == k) next = run[1];
  }
  return next;
}

// The panel holds A from row and column `step.s0` on. A launch takes step `step.s1`, which is at
// first -1, and searches the next column. The scratch has two nominees for each task, which
// launches take in turn, and then each row's place.
KERNEL lu_step(const index tasks, MATRIX(panel), const long2 step, INTEGERS(pivots),
               SCRATCH(state)) {
  local Election election;
  const Matrix panel = MATRIX_OF(panel);
  const int k = step.s1;
  global Nominee *nominees = SCRATCH_OF(Nominee, state);
  global int *places = (global int *)(nominees + 2 * tasks);
  FOR_EACH_TASK(task) {
    Nominee own = NO_NOMINEE;
    for (int n = ITEM; k >= 0 && n < tasks; n += GROUP_SIZE) {
      own = better_nominee(own, nominees[2 * n + k % 2]);
    }
    const Nominee pivot = elect(own, &election);
    const index own_first = task * GROUP_SIZE + ITEM;
    if (k >= 0 && own_first == 0) INTEGERS_OF(pivots, 0)[step.s0 + k] = step.s0 + pivot.place + 1;

    own = NO_NOMINEE;
    DO_NOT_UNROLL for (index i = own_first; i < panel.rows; i += tasks * GROUP_SIZE) {
      const int was = k < 0 ? i : places[i];
      const int place = k < 0 ? was : i == pivot.row ? CLOSED : was == k ? pivot.place : was;
      const bool is_open = place != CLOSED;
      const value next = k < 0 ? load(AT(i, 0)) : eliminate(panel, i, is_open, k, pivot.row);
      if (k < 0 || place != was) places[i] = place;
      if (is_open) own = better_nominee(own, (Nominee){pivot_key(next), place, i});
    }
    own = elect(own, &election);
    if (ITEM == 0) nominees[2 * task + (k + 1) % 2] = own;
  }
}
