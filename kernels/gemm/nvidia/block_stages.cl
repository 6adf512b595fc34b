// The pipeline of a product of tokens, A, with weights in blocks, B. Each step takes STEP_K of k.
//
// The tokens have a stage for each step, in boxes of 64 of k with the 128-byte swizzle. The weights
// lie in their stages as in memory. Short pieces of their rows are slow to copy, so each of those
// stages holds TILE_K, which may serve several steps.
//
// Rows past an edge are not loaded. What a stage holds there reaches only results that are dropped.
//
// Needs: stage_layout.cl and block_fragments.cl; STEP_K; STAGES, those of the tokens; and
// WEIGHT_STAGES. Both operands are k-major, k is a multiple of TILE_K, and the rows are aligned for
// their copies.
// Supplies: `Stages`, ROW_BYTES, `token_offset`, `Cursor` and its functions, `BlockLoader`,
// `block_loader` and `copy_step`.

#define ROW_BYTES (TILE_K / BLOCK_WEIGHTS * BLOCK_BYTES)
// The widest that divide a row. It has an odd number of them, which avoids bank conflicts.
#define WEIGHT_COPY_BYTES (TILE_K / 16)

typedef struct {
  char tokens[STAGES][TILE_M * STEP_K * sizeof(element)];
  char weights[WEIGHT_STAGES][TILE_N * ROW_BYTES];
} Stages;

// Of a token's vector of 16 bytes.
INLINE uint token_offset(uint token, uint vector) {
  return (vector / 8 * TILE_M + token) * 128 + (vector % 8 ^ token % 8) * 16;
}

// A step's place in both circular buffers.
typedef struct {
  uint token_stage, weight_stage, k;
} Cursor;

INLINE void advance_cursor(Cursor *at) {
  if (++at->token_stage == STAGES) at->token_stage = 0;
  at->k = STEP_K == TILE_K ? 0 : (at->k + STEP_K) % TILE_K;
  if (at->k == 0 && ++at->weight_stage == WEIGHT_STAGES) at->weight_stage = 0;
}

// The next piece of an operand's rows.
typedef struct {
  global const char *origin;
  uint stride_bytes;
  int count;
} Rows;

typedef struct {
  Rows tokens, weights;
  Cursor at;
  int k_left;
} BlockLoader;

INLINE Rows rows_from(Matrix x, index row, index bytes) {
  const Rows rows = {(global const char *)(x.data + row * x.row_stride) + bytes,
                     x.row_stride * sizeof(element), x.rows - row};
  return rows;
}

INLINE BlockLoader block_loader(Product p, Tile tile, Range k) {
  const BlockLoader loader = {rows_from(p.a, tile.row, k.first * sizeof(element)),
                              rows_from(p.b, tile.col, k.first / BLOCK_WEIGHTS * BLOCK_BYTES),
                              {0, 0, 0},
                              k.end - k.first};
  return loader;
}

// Only a 16-byte copy can bypass L1. The rest of each cache line is needed soon.
#if WEIGHT_COPY_BYTES == 16
#define COPY_WEIGHTS "cp.async.cg.shared.global.L2::128B"
#else
#define COPY_WEIGHTS "cp.async.ca.shared.global.L2::128B"
#endif

INLINE void copy_weights(uint stage, Rows *from) {
  const uint in_row = ROW_BYTES / WEIGHT_COPY_BYTES;
  UNROLL for (uint first = 0; first < TILE_N * in_row; first += GROUP_SIZE) {
    const uint position = first + ITEM, row = position / in_row;
    const uint offset = row * from->stride_bytes + position % in_row * WEIGHT_COPY_BYTES;
    if ((int)row >= min(from->count, TILE_N)) continue;
    asm volatile(COPY_WEIGHTS " [%0], [%1], %2;"
                 :
                 : "r"(stage + position * WEIGHT_COPY_BYTES), "l"(from->origin + offset),
                   "n"(WEIGHT_COPY_BYTES)
                 : "memory");
  }
  from->origin += ROW_BYTES;
}

INLINE void copy_tokens(uint stage, Rows *from) {
  const uint in_row = STEP_K / 8;
  UNROLL for (uint first = 0; first < TILE_M * in_row; first += GROUP_SIZE) {
    const uint row = (first + ITEM) / in_row, vector = (first + ITEM) % in_row;
    if ((int)row >= min(from->count, TILE_M)) continue;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                 :
                 : "r"(stage + token_offset(row, vector)),
                   "l"(from->origin + (row * from->stride_bytes + vector * 16))
                 : "memory");
  }
  from->origin += STEP_K * sizeof(element);
}

// Starts to load what the next step needs, if there is one, as one commit group.
INLINE void copy_step(local Stages *stages, BlockLoader *loader) {
  const Cursor at = loader->at;
  if (loader->k_left > 0) {
    if (at.k == 0) copy_weights(shared_address(stages->weights[at.weight_stage]), &loader->weights);
    copy_tokens(shared_address(stages->tokens[at.token_stage]), &loader->tokens);
  }
  asm volatile("cp.async.commit_group;" : : : "memory");
  advance_cursor(&loader->at);
  loader->k_left -= STEP_K;
}
