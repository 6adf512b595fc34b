// One step of TRSV on a GPU, with look-ahead. x has the rows of A from `first` on, and substitution
// has just gone through `solved` of them, which is GROUP_SIZE or none. Each task subtracts their
// terms from PANEL further rows. The last work-group to finish with the next block's rows goes on
// to solve that block, while the others update the rest.
//
// Needs: common/handover.cl with HANDOVER, and substitution.cl with one right-hand side.
// Supplies: the kernel `solve_look_ahead`.

// Takes up to PANEL of the `rows` from `top` on. Each team multiplies one square of them.
INLINE void subtract_solved_terms(System system, int top, int rows, local value *stage) {
  Square square;
  fetch_square(&square, system.a, top, TEAM_TOP, rows);
  value x[PANEL];
  UNROLL for (int k = 0; k < PANEL; k++) {
    x[k] = rows > 0 ? load(strided_address(system.b, TEAM_TOP + k, 0)) : ZERO;
  }
  global element *unknown = strided_address(system.b, top + ITEM, 0);
  const bool has_row = ITEM < min(rows, PANEL);
  const value residual = has_row ? load(unknown) : ZERO;
  stage_square(stage, &square, system.a);
  barrier(CLK_LOCAL_MEM_FENCE);

  value sum = ZERO;
  UNROLL for (int k = 0; k < PANEL; k++) {
    sum = multiply_add(stage[k * STAGE_PITCH + ITEM], x[k], sum);
  }
  stage[ITEM] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);

  if (has_row) {
    UNROLL for (int other = PANEL; other < GROUP_SIZE; other += PANEL) sum += stage[other + ITEM];
    store(unknown, residual - sum);
  }
}

KERNEL solve_look_ahead(const index tasks, MATRIX(a), MATRIX(x), const index first,
                        const index solved, COUNTERS) {
  local Workspace space;
  local uint answer;
  const System all = diagonal_system(ONE, MATRIX_OF(a), MATRIX_OF(x), first);
  System next = all;
  next.a = seen_from(all.a, solved, solved, 1);
  next.b.data = strided_address(all.b, solved, 0);
  const int next_rows = min(all.b.rows - solved, (index)GROUP_SIZE);
  const int arrivals = min((int)tasks, DIVIDE_UP(next_rows, PANEL));

  // PoCL miscompiles barriers under these conditions, so idle steps get no rows instead.
  FOR_EACH_TASK(task) {
    const int top = solved + task * PANEL;
    subtract_solved_terms(all, top, solved > 0 ? all.b.rows - top : 0, space.stage);
    const bool has_next_rows = task < arrivals;
    const bool is_last = is_last_to_arrive(counters, has_next_rows ? arrivals : 1, &answer);
    next.b.rows = has_next_rows && is_last ? next_rows : 0;
    substitute(next, &space);
  }
}
