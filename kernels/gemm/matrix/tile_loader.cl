// Loads a k-tile of an operand into registers, and stores it from there to a stage as pairs.
//
// A work-item's unit is LOAD_WIDTH elements of one row if the operand is k-major, or at least one
// pair. Otherwise it is LOAD_WIDTH rows of one pair, which two loads bring.
//
// Needs: an instruction, as mainloop.cl describes it; LOAD_WIDTH, which is 8 if A and B consist of
// aligned vectors of that many elements, and 1 otherwise.
// Supplies: `TileIterator`, `start_iterator`, `prefetch_tile` and `store_to_stage`.

// A position in a k-tile, or an extent.
typedef struct {
  int row, pair;
} Coord;

INLINE Coord unit_extent(Operand operand) {
  const Coord along_k = {1, DIVIDE_UP(LOAD_WIDTH, 2)}, along_rows = {LOAD_WIDTH, 1};
  return operand.is_k_major ? along_k : along_rows;
}

INLINE int unit_count(Operand operand) {
  return operand.rows / unit_extent(operand).row * (TILE_K / 2 / unit_extent(operand).pair);
}

// Units are numbered as they lie in global memory, so that neighbours' loads coalesce. All counts
// are powers of two, so a work-item's unit is at `unit_at(ITEM)` plus a constant.
INLINE Coord unit_at(Operand operand, uint number) {
  const Coord extent = unit_extent(operand);
  const uint down = operand.rows / extent.row, across = TILE_K / 2 / extent.pair;
  const Coord at = {extent.row * (operand.is_k_major ? number / across : number % down),
                    extent.pair * (operand.is_k_major ? number % across : number / down)};
  return at;
}

// A small tile has fewer units than the work-group has work-items.
#define FOR_EACH_UNIT(operand, i)                                           \
  UNROLL for (int i = 0; i * GROUP_SIZE < unit_count(operand); i++)         \
    if (unit_count(operand) >= GROUP_SIZE || ITEM < unit_count(operand))

// Enough for any operand. The compiler drops what is not used.
#define MAX_UNITS DIVIDE_UP(LARGER(TILE_M, TILE_N) * TILE_K / LOAD_WIDTH, GROUP_SIZE)

#if LOAD_WIDTH == 1
typedef ushort Loaded;
#else
typedef uint4 Loaded;
#endif

// A predicated tile iterator, which walks an operand along k.
typedef struct {
  global const element *pointer;  // To this work-item's first unit in the next k-tile.
  index row_stride, k_stride;
  int rows_left;  // From that unit on.
  Loaded prefetched[MAX_UNITS][2];
} TileIterator;

INLINE void start_iterator(TileIterator *iterator, Operand operand, Matrix x, index row, index k) {
  const Coord own = unit_at(operand, ITEM);
  iterator->row_stride = operand.is_k_major ? x.row_stride : 1;
  iterator->k_stride = operand.is_k_major ? 1 : x.col_stride;
  iterator->pointer =
      x.data + (row + own.row) * iterator->row_stride + (k + 2 * own.pair) * iterator->k_stride;
  iterator->rows_left = (int)min(x.rows - row, (index)operand.rows) - own.row;
  FOR_EACH_UNIT(operand, i) iterator->prefetched[i][0] = iterator->prefetched[i][1] = 0;
}

// Loads the next `k_length` of k. A load that is predicated off leaves its registers as they are.
INLINE void prefetch_tile(TileIterator *iterator, Operand operand, int k_length) {
  const int loads = operand.is_k_major && LOAD_WIDTH > 1 ? 1 : 2;
  FOR_EACH_UNIT(operand, i) {
    const Coord delta = unit_at(operand, i * GROUP_SIZE);
    if (delta.row >= iterator->rows_left) continue;
    UNROLL for (int n = 0; n < loads; n++) {
      const int k = 2 * delta.pair + n;
      if (k_length < TILE_K && 2 * unit_at(operand, ITEM).pair + k >= k_length) continue;
      const index distance = delta.row * iterator->row_stride + k * iterator->k_stride;
      iterator->prefetched[i][n] = *(global const Loaded *)(iterator->pointer + distance);
    }
  }
  iterator->pointer += k_length * iterator->k_stride;
}

// The pair at `position` in a unit.
INLINE uint pair_of(Operand operand, const Loaded *unit, int position) {
#if LOAD_WIDTH == 1
  return upsample(unit[1], unit[0]);
#else
  if (operand.is_k_major) return unit[0][position];
  const uint first = unit[0][position / 2], second = unit[1][position / 2];
  return position % 2 ? first >> 16 | (second & 0xffff0000) : (first & 0xffff) | second << 16;
#endif
}

INLINE void store_to_stage(local uint *tile, Operand operand, const TileIterator *iterator) {
  const Coord own = unit_at(operand, ITEM), extent = unit_extent(operand);
  local uint *first = tile + stage_offset(operand, own.row, own.pair);
  FOR_EACH_UNIT(operand, i) {
    const Coord delta = unit_at(operand, i * GROUP_SIZE);
    UNROLL for (int n = 0; n < extent.row * extent.pair; n++) {
      first[stage_offset(operand, delta.row + n % extent.row, delta.pair + n / extent.row)] =
          pair_of(operand, iterator->prefetched[i], n);
    }
  }
}
