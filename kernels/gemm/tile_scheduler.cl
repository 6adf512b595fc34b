// The tile scheduler, which gives each task a tile of C and a k range. The first tiles are
// data-parallel, one task each. The last wave would leave compute units idle, so its tiles use
// split-K: several tasks take a part of k each, and split_k.cl adds up their accumulators.
//
// Needs: problem.cl, TILE_M and TILE_N.
// Supplies: the kernel parameter TILING, TILING_OF, `Tile`, `Task`, `task_at`, `splits_of` and
// `k_range_of_task`.

// What a launch does, as `Phase` in src/plan/gemm/tiles.rs. Without a hand-over, split-K takes two.
enum Phase { EVERYTHING, SPLITS, WHOLE_TILES_AND_REDUCTIONS };

typedef struct UNPADDED {
  uint tiles_m, tiles_n;  // The grid of one member of the batch.
  uint whole_tiles, split_tiles;
  uint splits;  // Of each split tile.
  index k_per_split;
  uint fan_in, phase;
  uint member_tiles;   // Fewer than the grid has, if only those that meet a triangle are numbered.
  uint kl, ku;         // Of C.
  uint height, width;  // Of a tile.
} Tiling;

// C's view has kl and ku too, but loading it this early makes CDNA spill scalar registers.
#define TILING const long8 tiling_view, const long4 numbering
#define TILING_OF(height, width) tiling_of(tiling_view, numbering, height, width)

INLINE Tiling tiling_of(long8 view, long4 numbering, uint height, uint width) {
  const Tiling tiling = {view.s0, view.s1, view.s2, view.s3, view.s4, view.s5, view.s6, view.s7,
                         numbering.s0, numbering.s1, numbering.s2, height, width};
  return tiling;
}

typedef struct UNPADDED {
  uint member;
  index row, col;
} Tile;

// The threadblock swizzle: tiles are numbered column by column within bands of this many rows of
// tiles. Those of one wave then cover a nearly square patch, and share operands in the L2 cache. A
// grid that is no wider goes row by row, which keeps all readers of a part of A in one wave.
#define SWIZZLE_BAND_HEIGHT 16u

INLINE uint2 place_in_grid(Tiling tiling, uint number) {
  const uint row = number / tiling.tiles_n;
  const bool has_bands = tiling.tiles_n > SWIZZLE_BAND_HEIGHT;
  const uint band_top = has_bands ? row / SWIZZLE_BAND_HEIGHT * SWIZZLE_BAND_HEIGHT : row;
  const uint band_height = has_bands ? min(SWIZZLE_BAND_HEIGHT, tiling.tiles_m - band_top) : 1;
  const uint in_band = number - band_top * tiling.tiles_n, n = in_band / band_height;
  return (uint2)(band_top + in_band - n * band_height, n);
}

// Row by row, among the tiles that meet the triangle. Such a grid is small.
INLINE uint2 place_in_triangle(Tiling tiling, uint number) {
  const uint kl = tiling.kl, ku = tiling.ku;
  uint m = 0, first = 0;
  DO_NOT_UNROLL for (uint top = 0; m < tiling.tiles_m; m++, top += tiling.height) {
    const uint end = min((top + tiling.height - 1 + ku) / tiling.width + 1, tiling.tiles_n);
    first = min((max(top, kl) - kl) / tiling.width, end);
    if (number < end - first) break;
    number -= end - first;
  }
  return (uint2)(m, first + number);
}

INLINE Tile tile_at(Tiling tiling, uint number) {
  const uint member = number / tiling.member_tiles;
  number -= member * tiling.member_tiles;
  const bool has_all = tiling.member_tiles == tiling.tiles_m * tiling.tiles_n;
  const uint2 at = has_all ? place_in_grid(tiling, number) : place_in_triangle(tiling, number);
  const Tile tile = {member, (index)at.x * tiling.height, (index)at.y * tiling.width};
  return tile;
}

typedef struct UNPADDED {
  Tile tile;
  bool is_split_k;
  Range k_range;
  // Each split has a slot for its partial accumulators. A reduction counts as a further split.
  uint first_slot, split;
} Task;

INLINE Task task_at(Tiling tiling, uint number) {
#ifndef HANDOVER
  if (tiling.phase == SPLITS) number += tiling.whole_tiles;
  if (tiling.phase == WHOLE_TILES_AND_REDUCTIONS && number >= tiling.whole_tiles) {
    number += tiling.splits * tiling.split_tiles;
  }
#endif
  Task task = {(Tile){0, 0, 0}, number >= tiling.whole_tiles, (Range){0, LONG_MAX}, 0, 0};
  if (task.is_split_k) {
    task.split = (number - tiling.whole_tiles) / tiling.split_tiles;
    number -= task.split * tiling.split_tiles;
    task.first_slot = (number - tiling.whole_tiles) * tiling.splits;
    task.k_range.first = task.split * tiling.k_per_split;
    task.k_range.end = task.k_range.first + tiling.k_per_split;
  }
  task.tile = tile_at(tiling, number);
  return task;
}

// How many splits a task's tile has. There are none if it is whole, or outside the triangle of C.
INLINE uint splits_of(Tiling tiling, Matrix c, Task task) {
  const bool is_wanted = is_wanted_block(c, task.tile.row, TILE_M, task.tile.col, TILE_N);
  return task.is_split_k && is_wanted ? tiling.splits : 0;
}

// The k range that a task multiplies. It is empty if the tile lies outside the triangle of C. Every
// such test takes a tile at its full size, so all agree on one that is smaller.
INLINE Range k_range_of_task(Product p, Task task) {
  if (!is_wanted_block(p.c, task.tile.row, TILE_M, task.tile.col, TILE_N)) return (Range){0, 0};
  return intersect(task.k_range, k_range_of(p, task.tile.row, TILE_M, task.tile.col, TILE_N));
}
