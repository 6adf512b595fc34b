// Exchanges the rows of B on a GPU. One exchange after another would each wait for memory. So a
// team takes one column and TEAM steps at once: each lane finds out what ends up in its step's two
// rows, and all load that before any stores it.
//
// Needs: integers.cl and team.cl.
// Supplies: the kernel `gpu_pivots`.

// Some steps, in the order in which they apply.
typedef struct {
  global const int *pivots;
  int first, count, direction, rows;
} Steps;

// The rows that step `n` exchanges. A pivot that names no row is passed over, so garbage cannot
// lead outside B.
INLINE int2 rows_of(Steps steps, int n) {
  const int row = steps.first + n * steps.direction;
  const uint other = steps.pivots[row] - 1u;
  return (int2)(row, other < (uint)steps.rows ? (int)other : row);
}

INLINE int exchanged(int row, int2 pair) {
  return row == pair.x ? pair.y : row == pair.y ? pair.x : row;
}

// The rows that end up in those of step `own`. Of the steps that share a second row, only one may
// store it, and the others get that row itself.
INLINE int2 sources_of(Steps steps, int own) {
  const int2 targets = rows_of(steps, own);
  int2 sources = targets;
  bool is_shared = false;
  for (int n = steps.count - 1; n >= 0; n--) {
    const int2 pair = rows_of(steps, n);
    sources = (int2)(exchanged(sources.x, pair), exchanged(sources.y, pair));
    is_shared |= pair.x == targets.y || (n > own && pair.y == targets.y);
  }
  return (int2)(sources.x, is_shared ? targets.y : sources.y);
}

// `batch` holds the stride and the count. It leaves out the range of columns `skipped`.
KERNEL gpu_pivots(const index tasks, INTEGERS(pivots), const long2 range, const int is_backward,
                  MATRIX(b), const long2 batch, const long2 skipped) {
  const index cols = MATRIX_OF(b).cols - (skipped.s1 - skipped.s0);
  // Neighbours take neighbours in memory.
  const bool is_column_major = MATRIX_OF(b).row_stride == 1;
  const int lane = is_column_major ? LANE : (uint)ITEM / TEAMS;
  FOR_EACH_TASK(task) {
    const index team = is_column_major ? team_member(task) : task * TEAMS + (uint)ITEM % TEAMS;
    const index member = team < cols ? 0 : team / cols, number = team - member * cols;
    const Matrix b = member_of(MATRIX_OF(b), batch.s0, member);
    const index col = number < skipped.s0 ? number : number + skipped.s1 - skipped.s0;

    DO_NOT_UNROLL for (index done = 0; done < range.s1 - range.s0; done += TEAM) {
      const Steps steps = {
          INTEGERS_OF(pivots, member), is_backward ? range.s1 - 1 - done : range.s0 + done,
          min(range.s1 - range.s0 - done, (index)TEAM), is_backward ? -1 : 1, b.rows};
      int2 targets = 0, sources = 0;
      if (member < batch.s1 && lane < steps.count) {
        targets = rows_of(steps, lane), sources = sources_of(steps, lane);
      }
      const value first = sources.x != targets.x ? load(strided_address(b, sources.x, col)) : ZERO;
      const value second = sources.y != targets.y ? load(strided_address(b, sources.y, col)) : ZERO;
      team_barrier();
      if (sources.x != targets.x) store(strided_address(b, targets.x, col), first);
      if (sources.y != targets.y) store(strided_address(b, targets.y, col), second);
      team_barrier();
    }
  }
}
