// Solves a system of at most GROUP_SIZE rows and COLS right-hand sides in one work-group, by
// right-looking substitution. Each work-item sums the terms of one row in its registers.
//
// A is taken in panels of PANEL columns, each in two phases. First a few work-items solve the
// triangle at its top, while the others stage the rest of it and prefetch the next panel. Then the
// rows below add the terms of the new unknowns.
//
// Needs: common/divide.cl, system.cl, squares.cl, triangle.cl and top_rows.cl.
// Supplies: `Workspace` and `substitute`.

typedef struct {
  Triangle triangles[2];
  Exchange exchange;
  value stage[PANEL * STAGE_PITCH];
} Workspace;

INLINE void add_terms(value sums[COLS], local const Workspace *space) {
  UNROLL for (int k = 0; k < PANEL; k++) {
    const value factor = space->stage[k * STAGE_PITCH + ITEM];
    UNROLL for (int j = 0; j < COLS; j++) {
      sums[j] = multiply_add(factor, space->exchange.x[k][j], sums[j]);
    }
  }
}

// What a work-item has fetched for later panels.
typedef struct {
  TopRows top_rows;
  Square square;
  value reciprocal;  // Of its row's element of the diagonal.
} Prefetched;

INLINE void fetch_own_square(Square *square, System system, int left) {
  const int rows = TEAM_TOP > left ? (int)system.b.rows - TEAM_TOP : 0;
  fetch_square(square, system.a, TEAM_TOP, left, rows);
}

// The first loads all go out before any is waited for.
INLINE void fill_pipeline(Prefetched *ahead, System system, local Triangle *first_triangle) {
  const bool has_divisor = ITEM < system.b.rows && !(system.a.traits & UNIT_DIAGONAL);
  const value divisor = has_divisor ? load(address(system.a, ITEM, ITEM)) : ONE;
  TopRows first_rows;
  fetch_top_rows(&first_rows, system, 0);
  fetch_top_rows(&ahead->top_rows, system, PANEL);
  fetch_own_square(&ahead->square, system, 0);
  stage_top_rows(first_triangle, &first_rows, system);
  ahead->reciprocal = safe_reciprocal(as_seen_in(system.a, divisor));
}

// All work-items call it. Another call, or another use of the stage, needs no barrier in between.
INLINE void substitute(System system, local Workspace *space) {
  const int order = system.b.rows;
  const bool has_unit_diagonal = system.a.traits & UNIT_DIAGONAL;
  Prefetched ahead;
  if (order > 0) fill_pipeline(&ahead, system, &space->triangles[0]);

  value sums[COLS];
  UNROLL for (int j = 0; j < COLS; j++) sums[j] = ZERO;
  DO_NOT_UNROLL for (int top = 0, buffer = 0; top < order; top += PANEL, buffer ^= 1) {
    const bool is_below = TEAM_TOP > top && TEAM_TOP < order;
    if (TEAM_TOP == top) {
      UNROLL for (int j = 0; j < COLS; j++) space->exchange.sums[TEAM_LANE][j] = sums[j];
      space->exchange.reciprocals[TEAM_LANE] = ahead.reciprocal;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // No load goes out before the earlier ones are used, or a GPU might wait for it with them.
    if (MOVER < MOVERS) stage_top_rows(&space->triangles[buffer ^ 1], &ahead.top_rows, system);
    if (is_below) {
      stage_square(space->stage, &ahead.square, system.a);
      fetch_own_square(&ahead.square, system, top + PANEL);
    }
    if (MOVER < MOVERS) fetch_top_rows(&ahead.top_rows, system, top + 2 * PANEL);
    if (ITEM < COLS) {
      solve_triangle(&space->exchange, &space->triangles[buffer], ITEM, has_unit_diagonal);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (is_below) add_terms(sums, space);
    store_unknowns(system.b, top, &space->exchange);
  }
}
