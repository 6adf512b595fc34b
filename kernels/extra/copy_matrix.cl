// B = alpha A, where B is column-major and A has either layout. A zero alpha leaves A unread, and
// if B is a triangle, only that is copied. A task is a tile whose sides are powers of two. It is
// staged in local memory, so that both A and B are accessed along their contiguous lines.
//
// Needs: common/tile_loop.cl and common/prefetch.cl; TILE_SIZE, the number of elements in a tile,
// and IS_TRIANGLE.
// Supplies: the kernel `copy_matrix`.

typedef struct {
  index row, col;
  uint log_rows, log_cols;
} Tile;

// A tile of one matrix, as its columns or, if it is row-major, its rows.
typedef struct {
  global element *origin;
  index stride;
  uint length, count;  // Within the matrix's edges.
  uint log_length;
  bool are_rows;
} Lines;

INLINE Lines lines_of(Matrix x, Tile tile, bool are_rows) {
  const uint rows = min(x.rows - tile.row, 1L << tile.log_rows);
  const uint cols = min(x.cols - tile.col, 1L << tile.log_cols);
  const Lines lines = {strided_address(x, tile.row, tile.col),
                       are_rows ? x.row_stride : x.col_stride,
                       are_rows ? cols : rows,
                       are_rows ? rows : cols,
                       are_rows ? tile.log_cols : tile.log_rows,
                       are_rows};
  return lines;
}

// Padding after every 32 values avoids bank conflicts when a staged row is accessed.
INLINE uint padded(uint position) { return position + position / 32; }

#if GROUP_SIZE == 1

// The rows of a column of the tile that B stores.
INLINE Range wanted_rows(Matrix b, Tile tile, Lines to, uint col) {
  const index diagonal = tile.col + col - tile.row;
  const Range rows = {max(diagonal - b.ku, 0L), min(diagonal + b.kl + 1, (index)to.length)};
  return rows;
}

// A line is too short for the core's own prefetcher.
INLINE void prefetch_line(Lines lines, uint line) {
  DO_NOT_UNROLL for (uint at = 0; at < lines.length; at += 64 / sizeof(element)) {
    prefetch_ahead(lines.origin + line * lines.stride + at, 0);
  }
}

// So many rows are transposed at once, which lets the compiler store vectors.
#define ROWS_AT_ONCE 8

// Stages `count` rows from `row` on, in columns that are `stride` apart.
INLINE void stage_rows(local value *staged, uint stride, Lines from, uint row, int count) {
  DO_NOT_UNROLL for (int n = 0; n < count; n++) prefetch_line(from, row + n + ROWS_AT_ONCE);
  global const element *first = from.origin + row * from.stride;
  staged += row;
  DO_NOT_UNROLL for (uint col = 0; col < from.length; col++, staged += stride) {
    value loaded[ROWS_AT_ONCE];
    UNROLL for (int n = 0; n < count; n++) loaded[n] = load(first + n * from.stride + col);
    UNROLL for (int n = 0; n < count; n++) staged[n] = loaded[n];
  }
}

// Only a row-major A is staged. Read in place, its rows could all fall into one set of the cache.
INLINE void copy_tile(local value *staged, Tile tile, value alpha, Matrix a, Matrix b) {
  const Lines from = lines_of(a, tile, a.row_stride != 1), to = lines_of(b, tile, false);
  const bool reads_a = !is_zero(alpha);
  const uint stride = padded(to.length), staged_rows = reads_a && from.are_rows ? from.count : 0;
  uint row = 0;
  DO_NOT_UNROLL for (; row + ROWS_AT_ONCE <= staged_rows; row += ROWS_AT_ONCE) {
    stage_rows(staged, stride, from, row, ROWS_AT_ONCE);
  }
  DO_NOT_UNROLL for (; row < staged_rows; row++) stage_rows(staged, stride, from, row, 1);

  DO_NOT_UNROLL for (uint col = 0; col < to.count; col++) {
    if (from.are_rows) prefetch_line(to, col + 2);
    const Range rows = wanted_rows(b, tile, to, col);
    for (index i = rows.first; i < rows.end; i++) {
      const value stored = !reads_a        ? ZERO
                           : from.are_rows ? staged[col * stride + i]
                                           : load(from.origin + col * from.stride + i);
      store(to.origin + col * to.stride + i, scale(alpha, as_seen_in(a, stored)));
    }
  }
}

#else

// An element of a tile: its place in a line, and that line.
INLINE uint2 place_at(Lines lines, uint position) {
  return (uint2)(position & ((1 << lines.log_length) - 1), position >> lines.log_length);
}

INLINE global element *address_in(Lines lines, uint2 place) {
  return lines.origin + place.y * lines.stride + place.x;
}

// Testing for a triangle would cost a dense copy of halves some of its speed.
INLINE bool is_copied(Matrix b, Tile tile, Lines lines, uint2 place) {
  const uint row = lines.are_rows ? place.y : place.x, col = lines.are_rows ? place.x : place.y;
  return place.x < lines.length && place.y < lines.count &&
         (!IS_TRIANGLE || is_stored(b, tile.row + row, tile.col + col));
}

INLINE void copy_tile(local value *staged, Tile tile, value alpha, Matrix a, Matrix b) {
  const Lines from = lines_of(a, tile, a.row_stride != 1), to = lines_of(b, tile, false);
  FOR_EACH_STRIPED(position, TILE_SIZE) {
    const uint2 place = place_at(from, position);
    const bool is_read = !is_zero(alpha) && is_copied(b, tile, from, place);
    staged[padded(from.are_rows ? (place.x << tile.log_rows) + place.y : position)] =
        is_read ? load(address_in(from, place)) : ZERO;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_EACH_STRIPED(position, TILE_SIZE) {
    const uint2 place = place_at(to, position);
    const value result = scale(alpha, as_seen_in(a, staged[padded(position)]));
    if (is_copied(b, tile, to, place)) store(address_in(to, place), result);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

#endif

// `tiling` holds the logarithms of a tile's rows and columns.
KERNEL copy_matrix(const index tasks, const value alpha, MATRIX(a), MATRIX(b), const long2 tiling) {
  local value staged[TILE_SIZE + TILE_SIZE / 32];
  const Matrix b = MATRIX_OF(b);
  const uint log_rows = tiling.s0, log_cols = tiling.s1;
  const index down = ((b.rows - 1) >> log_rows) + 1;
  FOR_EACH_ADJACENT_TASK(task) {
    const index across = task / down;
    const Tile tile = {(task - across * down) << log_rows, across << log_cols, log_rows, log_cols};
    copy_tile(staged, tile, alpha, MATRIX_OF(a), b);
  }
}
