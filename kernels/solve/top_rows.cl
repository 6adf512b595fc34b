// Moves the top rows of a panel: its triangle and right-hand sides from global memory through
// registers to local memory, and its unknowns back.
//
// Needs: system.cl, squares.cl and triangle.cl.
// Supplies: `TopRows`, `fetch_top_rows`, `stage_top_rows` and `store_unknowns`.

// The first work-items are the solvers, so these jobs go to the last.
#define MOVERS DIVIDE_UP(GROUP_SIZE, 2)
#define MOVER (GROUP_SIZE - 1 - ITEM)
#define A_PER_MOVER DIVIDE_UP(PANEL * PANEL, MOVERS)
#define B_PER_MOVER DIVIDE_UP(PANEL * COLS, MOVERS)

// A mover's share.
typedef struct {
  value a[A_PER_MOVER], b[B_PER_MOVER];
} TopRows;

// The row and column of a position among PANEL rows of `cols` elements. Consecutive positions are
// consecutive in memory, for coalescing.
INLINE int2 coordinate_of(uint position, uint cols, bool by_columns) {
  return by_columns ? (int2)(position % PANEL, position / PANEL)
                    : (int2)(position / cols, position % cols);
}

INLINE int2 coordinate_in_a(Matrix a, int share) {
  return coordinate_of(MOVER + share * MOVERS, PANEL, has_contiguous_columns(a));
}

INLINE int2 coordinate_in_b(Matrix b, int share) {
  return coordinate_of(MOVER + share * MOVERS, COLS, COLS == 1 || abs(b.row_stride) == 1);
}

INLINE bool is_mover_of(int cols) { return MOVER < SMALLER(PANEL * cols, MOVERS); }

INLINE bool exists_in_b(Matrix b, int top, int2 at) {
  return is_mover_of(COLS) && top + at.x < (int)b.rows && at.y < (int)b.cols;
}

// Rows beyond the system's own are those of the identity.
INLINE void fetch_top_rows(TopRows *rows, System system, int top) {
  UNROLL for (int share = 0; share < A_PER_MOVER; share++) {
    const int2 at = coordinate_in_a(system.a, share);
    const int stored_cols = system.a.traits & UNIT_DIAGONAL ? at.x : at.x + 1;
    const bool exists = is_mover_of(PANEL) && top + at.x < (int)system.b.rows && at.y < stored_cols;
    global const element *from = address(system.a, top + at.x, top + at.y);
    rows->a[share] = exists ? load(from) : from_real(at.x == at.y);
  }
  UNROLL for (int share = 0; share < B_PER_MOVER; share++) {
    const int2 at = coordinate_in_b(system.b, share);
    global const element *from = strided_address(system.b, top + at.x, at.y);
    rows->b[share] = exists_in_b(system.b, top, at) ? load(from) : ZERO;
  }
}

INLINE void stage_top_rows(local Triangle *triangle, const TopRows *rows, System system) {
  UNROLL for (int share = 0; share < A_PER_MOVER; share++) {
    const int2 at = coordinate_in_a(system.a, share);
    if (is_mover_of(PANEL)) triangle->a[at.y][at.x] = as_seen_in(system.a, rows->a[share]);
  }
  UNROLL for (int share = 0; share < B_PER_MOVER; share++) {
    const int2 at = coordinate_in_b(system.b, share);
    if (is_mover_of(COLS)) triangle->b[at.x][at.y] = scale(system.alpha, rows->b[share]);
  }
}

// Each mover stores the very elements of B that it has fetched.
INLINE void store_unknowns(Matrix b, int top, local const Exchange *exchange) {
  UNROLL for (int share = 0; share < B_PER_MOVER; share++) {
    const int2 at = coordinate_in_b(b, share);
    if (exists_in_b(b, top, at)) {
      store(strided_address(b, top + at.x, at.y), exchange->x[at.x][at.y]);
    }
  }
}
