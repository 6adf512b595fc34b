// Moves tiles of either layout from global memory, through the registers, to local memory. There a
// tile is column-major, so the main loop is the same for all layouts.
//
// Needs: TILE_K, at most 16, and tiles of 2^n rows, from GROUP_SIZE / TILE_K to GROUP_SIZE.
// Supplies: `Loader`, `loader_of`, `fetch`, `stage`, `load_fragment`, LOADS and STAGE_LD.

#define LOADS(tile_rows) ((tile_rows) * TILE_K / GROUP_SIZE)

// For a count that is a constant only once the function is inlined. Clang unrolls before that, and
// would leave a loop, whose dynamic indexing puts the array in memory.
#define FOR_EACH_BELOW(n, count) UNROLL for (int n = 0; n < 16; n++) if (n < (count))

// The padding avoids bank conflicts when a k-major tile is stored, and keeps pairs aligned.
#define STAGE_LD(tile_rows) ((tile_rows) + 2 / PARTS)

// The elements of a tile that are read, by the sign of row - column. The others become zero.
enum Part { ABOVE_DIAGONAL = -1, WHOLE = 0, BELOW_DIAGONAL = 1 };

// A line is a row or column of a tile, whichever is contiguous. A work-item takes the element at
// `place` in every `line_step`th line.
typedef struct {
  global const element *next;
  index load_stride, tile_stride;
  int is_k_major, is_conjugated;
  int rows;  // Those of the tile that are in the operand.
  int place, first_line, line_step;
} Loader;

// For the tiles of `x` from (row, k) on.
INLINE Loader loader_of(Matrix x, index row, index k, const int tile_rows) {
  Loader loader;
  loader.is_k_major = x.row_stride != 1;
  loader.is_conjugated = x.traits & CONJUGATED;
  loader.rows = min(x.rows - row, (index)tile_rows);
  loader.place = loader.is_k_major ? ITEM % TILE_K : ITEM % tile_rows;
  loader.first_line = loader.is_k_major ? ITEM / TILE_K : ITEM / tile_rows;
  loader.line_step = loader.is_k_major ? GROUP_SIZE / TILE_K : GROUP_SIZE / tile_rows;
  loader.next = loader.is_k_major ? strided_address(x, row + loader.first_line, k + loader.place)
                                  : strided_address(x, row + loader.place, k + loader.first_line);
  loader.load_stride = loader.line_step * (loader.is_k_major ? x.row_stride : x.col_stride);
  loader.tile_stride = TILE_K * x.col_stride;
  return loader;
}

// Loads `part` of the next tile, which has `cols` columns. Its (i, i + diagonal) lie on the
// diagonal. Elements stay narrow, because widening one would wait for its load.
INLINE void fetch(element *to, Loader *loader, const int tile_rows, int cols, enum Part part,
                  int diagonal) {
  const int places = loader->is_k_major ? cols : loader->rows;
  int first = 0, end = loader->place >= places ? 0 : loader->is_k_major ? loader->rows : cols;
  if (part != WHOLE) {
    const int crossing = loader->place + (loader->is_k_major ? -diagonal : diagonal);
    if ((part == BELOW_DIAGONAL) == loader->is_k_major) first = max(crossing + 1, 0);
    else end = min(end, crossing);
  }
  const uint lines = max(end - first, 0);
  uint line = loader->first_line - first;
  global const element *from = loader->next;
  FOR_EACH_BELOW(n, LOADS(tile_rows)) {
    to[n] = line < lines ? *from : (element)0;
    line += loader->line_step;
    from += loader->load_stride;
  }
  loader->next += loader->tile_stride;
}

INLINE value staged_value(const Loader *loader, element stored) {
  return loader->is_conjugated ? conjugate(widen(stored)) : widen(stored);
}

// A branch for each layout makes the offsets constants.
INLINE void stage(local value *tile, const element *from, const Loader *loader,
                  const int tile_rows) {
  const int ld = STAGE_LD(tile_rows);
  if (loader->is_k_major) {
    tile += loader->place * ld + loader->first_line;
    FOR_EACH_BELOW(n, LOADS(tile_rows)) {
      tile[n * (GROUP_SIZE / TILE_K)] = staged_value(loader, from[n]);
    }
  } else {
    tile += loader->first_line * ld + loader->place;
    FOR_EACH_BELOW(n, LOADS(tile_rows)) {
      tile[n * (GROUP_SIZE / tile_rows) * ld] = staged_value(loader, from[n]);
    }
  }
}

INLINE void load_fragment(value *to, local const value *from, const int length) {
  FOR_EACH_BELOW(n, length * PARTS / 2) {
    const real2 pair = ((local const real2 *)from)[n];
#if IS_COMPLEX
    to[n] = pair;
#else
    to[2 * n] = pair.x, to[2 * n + 1] = pair.y;
#endif
  }
}
