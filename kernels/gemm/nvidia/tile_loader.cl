// A predicated tile iterator, which walks an operand along k in global memory. The work-group
// covers a k-tile in several iterations, in each of which a work-item moves one vector.
//
// Needs: stage_layout.cl; VECTOR_WIDTH, the contiguous elements in a vector; and LOADERS, the
// number of work-items that take part, if not all do.
// Supplies: `TileIterator`, ITERATIONS, `iteration_delta`, `source_of`, `advance`, and the
// functions that tell what is in bounds.

#ifndef LOADERS
#define LOADERS GROUP_SIZE
#endif

typedef struct {
  Layout layout;
  Coord own;                      // This work-item's vector in the first iteration.
  global const element *pointer;  // To that vector in the next k-tile.
  uint stride_bytes;              // The leading dimension.
  int rows_left, k_left;          // From the origin of that k-tile.
} TileIterator;

INLINE TileIterator tile_iterator(Layout layout, Matrix x, index row, Range k_range) {
  const Coord own = coord_at(layout, (uint)ITEM % LOADERS * VECTOR_WIDTH);
  const TileIterator it = {layout,
                           own,
                           strided_address(x, row + own.row, k_range.first + own.k),
                           (layout.is_k_major ? x.row_stride : x.col_stride) * sizeof(element),
                           min(x.rows - row, (index)layout.rows),
                           k_range.end - k_range.first};
  return it;
}

#define ITERATIONS(rows) ((rows) * TILE_K / (LOADERS * VECTOR_WIDTH))

// How far an iteration's vector is from the first iteration's. It is a constant.
INLINE Coord iteration_delta(TileIterator it, int iteration) {
  return coord_at(it.layout, iteration * LOADERS * VECTOR_WIDTH);
}

// In plain C, the compiler would hoist each iteration's product into two registers of its own.
INLINE global const element *source_of(TileIterator it, Coord delta) {
  const uint lines = it.layout.is_k_major ? delta.row : delta.k;
  ulong line = (ulong)it.pointer;
  if (lines != 0) {
    asm("mad.wide.u32 %0, %1, %2, %0;" : "+l"(line) : "r"(it.stride_bytes), "r"(lines));
  }
  return (global const element *)line + (it.layout.is_k_major ? delta.k : delta.row);
}

// Whether an iteration's line is in bounds, and if so, how many elements of its vector are.
INLINE bool is_valid_line(TileIterator it, Coord delta) {
  if (it.layout.is_k_major) return (int)delta.row < it.rows_left - (int)it.own.row;
  return (int)delta.k < it.k_left - (int)it.own.k;
}

INLINE int valid_in_line(TileIterator it, Coord delta) {
  if (it.layout.is_k_major) return clamp(it.k_left - (int)it.own.k, 0, VECTOR_WIDTH);
  return clamp(it.rows_left - (int)it.own.row - (int)delta.row, 0, VECTOR_WIDTH);
}

INLINE int valid_elements(TileIterator it, Coord delta) {
  return is_valid_line(it, delta) ? valid_in_line(it, delta) : 0;
}

INLINE void advance(TileIterator *it) {
  it->pointer = source_of(*it, coord(0, TILE_K));
  it->k_left -= TILE_K;
}
