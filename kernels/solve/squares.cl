// Moves a panel of A from global memory through registers to a stage in local memory. A team of
// PANEL consecutive work-items moves the square that has their rows, with coalesced loads in either
// layout. Fetching and staging are apart, so that other work can hide the latency.
//
// Needs: PANEL, the number of columns in a panel, and IS_PACKED.
// Supplies: `Square`, STAGE_PITCH, TEAM_TOP, `fetch_square` and `stage_square`.

#define TEAM_TOP (ITEM & -PANEL)
#define TEAM_LANE (ITEM & (PANEL - 1))

// A work-item's share of a square: one of its rows if A is column-major, or else a column.
typedef struct {
  value elements[PANEL];
} Square;

// The stage is column-major. The padding avoids bank conflicts when a row is written.
#define STAGE_PITCH (GROUP_SIZE + 1)

INLINE bool has_contiguous_columns(Matrix a) {
  return IS_PACKED ? !(a.traits & PACKED_BY_ROWS) : abs(a.row_stride) == 1;
}

// The square with its corner at (i, j), of which only the first `rows` rows exist.
INLINE void fetch_square(Square *square, Matrix a, int i, int j, int rows) {
  const bool by_columns = has_contiguous_columns(a);
  i += by_columns ? TEAM_LANE : 0, j += by_columns ? 0 : TEAM_LANE;
  const int count = !by_columns ? rows : TEAM_LANE < rows ? PANEL : 0;
  // In a packed matrix the stride from one line to the next itself grows or shrinks.
  const int growth = !IS_PACKED ? 0 : a.traits & PACKED_SHRINKING ? -1 : 1;
  index stride = by_columns ? a.col_stride + growth * (j + 1) : a.row_stride + growth * (i + 1);
  global const element *from = address(a, i, j);
  UNROLL for (int k = 0; k < PANEL; k++, from += stride, stride += growth) {
    square->elements[k] = k < count ? load(from) : ZERO;
  }
}

INLINE void write_line(local value *to, int stride, const Square *square, Matrix a) {
  UNROLL for (int k = 0; k < PANEL; k++) to[k * stride] = as_seen_in(a, square->elements[k]);
}

// Constant strides spare a register for each address.
INLINE void stage_square(local value *stage, const Square *square, Matrix a) {
  if (has_contiguous_columns(a)) write_line(stage + ITEM, STAGE_PITCH, square, a);
  if (!has_contiguous_columns(a)) {
    write_line(stage + TEAM_LANE * STAGE_PITCH + TEAM_TOP, 1, square, a);
  }
}
