// A tensor-core kernel is made of this file, accumulators.cl, store.cl, tile_loader.cl, the files
// of one main loop, and entry.cl, in this order. PTX's shared memory is OpenCL's local memory.
//
// This file is the layout of a stage, which holds one k-tile, TILE_K of k, of both operands. An
// operand keeps the major order that it has in global memory, since the tensor cores read both. It
// is made of lines of TILE_K contiguous elements: rows if it is k-major, or else pieces of columns.
// Columns that are shorter than that are whole lines.
//
// Needs: TILE_M, TILE_N, TILE_K, STAGES, A_IS_K_MAJOR and B_IS_K_MAJOR.
// Supplies: `Layout`, `Coord`, `staged_address`, `next_stage`, STAGE_BYTES, MMA_TYPES and
// MMA_DEPTH.

// Single precision is staged as several bfloat16 parts.
#define STAGED_BYTES (IS_DOUBLE ? 8 * PARTS : 2)
#define LINE_BYTES (TILE_K * STAGED_BYTES)
#define A_BYTES (TILE_M * LINE_BYTES)
#define STAGE_BYTES (A_BYTES + TILE_N * LINE_BYTES)

// The accumulator and operand types of an instruction, for 16-bit staged values, and its k. Pairs
// of int8 have the same fragments as halves.
#if INPUT == I8X2
#define MMA_TYPES ".s32.s8.s8"
#define MMA_DEPTH "k32"
#elif INPUT == F16
#define MMA_TYPES ".f32.f16.f16"
#define MMA_DEPTH "k16"
#else
#define MMA_TYPES ".f32.bf16.bf16"
#define MMA_DEPTH "k16"
#endif

// A pointer as a 32-bit address in PTX's shared state space.
INLINE uint shared_address(local const void *pointer) { return (uint)(size_t)pointer; }

// An operand's part of a stage. Every field is a constant.
typedef struct {
  uint offset_in_stage, rows;
  bool is_k_major;
} Layout;

INLINE Layout a_layout(void) {
  const Layout layout = {0, TILE_M, A_IS_K_MAJOR};
  return layout;
}

INLINE Layout b_layout(void) {
  const Layout layout = {A_BYTES, TILE_N, B_IS_K_MAJOR};
  return layout;
}

typedef struct {
  uint row, k;
} Coord;

INLINE Coord coord(uint row, uint k) {
  const Coord at = {row, k};
  return at;
}

INLINE uint line_bytes(Layout layout) {
  return layout.is_k_major ? LINE_BYTES : SMALLER(layout.rows * STAGED_BYTES, LINE_BYTES);
}

// In bytes, and before the swizzle. In either major order, TILE_K lines form a box.
INLINE uint offset_of(Layout layout, Coord at) {
  if (layout.is_k_major) return at.row * LINE_BYTES + at.k * STAGED_BYTES;
  return (at.row / TILE_K * TILE_K + at.k) * line_bytes(layout) + at.row % TILE_K * STAGED_BYTES;
}

// Counts through an operand's k-tile in the order of global memory, so that loads coalesce.
INLINE Coord coord_at(Layout layout, uint position) {
  if (layout.is_k_major) return coord(position / TILE_K, position % TILE_K);
  return coord(position % layout.rows, position / layout.rows);
}

// The XOR swizzle permutes each line's 16-byte vectors, so that a warp's fragment loads have no
// bank conflicts. For 16-bit elements it is the swizzle that wgmma expects.
INLINE uint swizzled_offset_of(Layout layout, Coord at) {
  const uint offset = offset_of(layout, at);
  if (IS_DOUBLE) return offset ^ (offset >> 1 & 64) ^ (offset >> 3 & 32);
  return offset ^ (offset >> 3 & (line_bytes(layout) - 16));
}

// The address of `own + delta`: this work-item's coordinate plus a constant, with no bit in common.
// In this form most of `delta` becomes an immediate offset, and few addresses need a register.
INLINE uint staged_address(uint stage, Layout layout, Coord own, Coord delta) {
  const uint shift = swizzled_offset_of(layout, delta);
  const uint own_address = stage + swizzled_offset_of(layout, own);
  return (own_address ^ shift % 128) + shift / 128 * 128 + layout.offset_in_stage;
}

// The stages form a circular buffer.
INLINE uint next_stage(uint stage, uint first_stage) {
  return stage == first_stage + (STAGES - 1) * STAGE_BYTES ? first_stage : stage + STAGE_BYTES;
}
