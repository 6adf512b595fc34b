// GEMM for a large batch of small products, which would leave much of a fixed tile empty. A launch
// sizes its tiles to the members. A team of work-items computes each tile, 4 by 4 elements for each
// work-item, and a work-group holds as many teams as fit.
//
// Needs: problem.cl; STAGED_QUADS, the size of its local memory; and ITEM_QUADS, the most that a
// work-item loads of an operand for one k-tile.
// Supplies: the kernel `gemm_small_batch`.

// One k of the four rows that a lane has of an operand. They are as far apart as the tile has
// lanes, so that neighbouring lanes access neighbouring rows.
typedef struct __attribute__((aligned(16))) {
  value at[4];
} Quad;

// A work-item's share of a k-tile of one operand, as it is stored. It waits in registers while the
// k-tile before it is multiplied.
typedef struct {
  element at[ITEM_QUADS][4];
} Fragment;

// A team's k-tile of one operand.
typedef struct {
  local Quad *quads;
  int lanes;
  int lane, first_k, k_step;  // What this work-item loads.
} Stage;

// An odd stride avoids bank conflicts where neighbours stage different k.
INLINE int stride_of(int lanes) { return lanes | 1; }

// `rank` is the work-item's place in its team. Neighbours load along the operand's unit stride.
INLINE Stage stage_of(local Quad *quads, Matrix x, int lanes, int other_lanes, int rank) {
  const bool is_k_major = x.row_stride != 1;
  const int length = is_k_major ? other_lanes : lanes, along = rank % length, line = rank / length;
  const Stage stage = {quads, lanes, is_k_major ? line : along, is_k_major ? along : line,
                       other_lanes};
  return stage;
}

// Rows past the operand's last repeat it, and their results are not stored.
INLINE void load_fragment(Fragment *fragment, Stage stage, Matrix x, int row, Range k_range) {
  UNROLL for (int n = 0; n < ITEM_QUADS; n++) {
    const int k = (int)k_range.first + stage.first_k + n * stage.k_step;
    if (k >= (int)k_range.end) continue;
    global const element *column = x.data + k * (int)x.col_stride;
    UNROLL for (int r = 0; r < 4; r++) {
      const int i = min(row + stage.lane + r * stage.lanes, (int)x.rows - 1);
      fragment->at[n][r] = column[i * (int)x.row_stride];
    }
  }
}

INLINE void fill_stage(Stage stage, Matrix x, const Fragment *fragment, int k_length) {
  UNROLL for (int n = 0; n < ITEM_QUADS; n++) {
    const int k = stage.first_k + n * stage.k_step;
    if (k >= k_length) continue;
    Quad quad;
    UNROLL for (int r = 0; r < 4; r++) quad.at[r] = as_seen_in(x, widen(fragment->at[n][r]));
    stage.quads[k * stride_of(stage.lanes) + stage.lane] = quad;
  }
}

INLINE void multiply_stages(value acc[4][4], Stage a, Stage b, int2 lane, int k_length) {
  local const Quad *from_a = a.quads + lane.x, *from_b = b.quads + lane.y;
  _Pragma("unroll 2") for (int k = 0; k < k_length; k++) {
    const Quad x = from_a[k * stride_of(a.lanes)], y = from_b[k * stride_of(b.lanes)];
    UNROLL for (int j = 0; j < 4; j++) {
      UNROLL for (int i = 0; i < 4; i++) acc[j][i] = multiply_add(x.at[i], y.at[j], acc[j][i]);
    }
  }
}

// `first` is the work-item's first row and column. All loads of C come before the first store, so
// that their latencies overlap.
INLINE void store_results(value acc[4][4], Product p, int2 first, int2 lanes) {
  const int rows = p.c.rows, cols = p.c.cols, ld = p.c.col_stride;
  global output *c = output_address(p.c, 0, 0);
  output_value results[4][4];
  UNROLL for (int j = 0; j < 4; j++) {
    UNROLL for (int i = 0; i < 4; i++) {
      const int row = first.x + i * lanes.x, col = first.y + j * lanes.y;
      const bool is_inside = row < rows && col < cols;
      const output_value old = is_inside ? load_old(p.epilogue, c + (row + col * ld)) : NO_OLD;
      results[j][i] = epilogue(p.epilogue, min(row, rows - 1), min(col, cols - 1), acc[j][i], old);
    }
  }
  UNROLL for (int j = 0; j < 4; j++) {
    UNROLL for (int i = 0; i < 4; i++) {
      const int row = first.x + i * lanes.x, col = first.y + j * lanes.y;
      if (row < rows && col < cols) store(c + (row + col * ld), results[j][i]);
    }
  }
}

// `layout` holds a team's lanes down and across, a member's tiles down and across, the teams of a
// work-group, the tiles of the batch, and the length of a k-tile. C is dense, and 32 bits reach
// every element of a member.
KERNEL gemm_small_batch(const index tasks, PRODUCT, const long8 layout) {
  local Quad quads[STAGED_QUADS];
  const int2 lanes = (int2)(layout.s0, layout.s1);
  const uint down = layout.s2, across = layout.s3, teams = layout.s4, tiles = layout.s5;
  const int tile_k = layout.s6, k_end = MATRIX_OF(a).cols;
  const uint team = (uint)ITEM / (lanes.x * lanes.y), rank = ITEM - team * lanes.x * lanes.y;
  const int2 lane = (int2)(rank % lanes.x, rank / lanes.x);
  const int a_quads = stride_of(lanes.x) * tile_k, b_quads = stride_of(lanes.y) * tile_k;
  local Quad *own = quads + min(team, teams - 1) * (a_quads + b_quads);
  const Stage a_stage = stage_of(own, MATRIX_OF(a), lanes.x, lanes.y, rank);
  const Stage b_stage = stage_of(own + a_quads, MATRIX_OF(b), lanes.y, lanes.x, rank);

  FOR_EACH_TASK(task) {
    const bool has_tile = team < teams && (uint)task * teams + team < tiles;
    const uint tile = has_tile ? (uint)task * teams + team : 0, strip = tile / down;
    const int row = (tile - strip * down) * 4 * lanes.x, col = strip % across * 4 * lanes.y;
    const Product p = PRODUCT_OF(strip / across);

    value acc[4][4];
    UNROLL for (int j = 0; j < 4; j++) {
      UNROLL for (int i = 0; i < 4; i++) acc[j][i] = ZERO;
    }
    // Every team goes through all barriers, and the first round only loads.
    const int own_k_end = has_tile && reads_inputs(p) ? k_end : 0;
    Fragment a_fragment, b_fragment;
    DO_NOT_UNROLL for (int k = -tile_k; k < k_end; k += tile_k) {
      const int k_length = k < 0 ? 0 : min(own_k_end - k, tile_k);
      barrier(CLK_LOCAL_MEM_FENCE);
      fill_stage(a_stage, p.a, &a_fragment, k_length);
      fill_stage(b_stage, p.b, &b_fragment, k_length);
      const Range next = {k + tile_k, min(k + 2 * tile_k, own_k_end)};
      load_fragment(&a_fragment, a_stage, p.a, row, next);
      load_fragment(&b_fragment, b_stage, p.b, col, next);
      barrier(CLK_LOCAL_MEM_FENCE);
      multiply_stages(acc, a_stage, b_stage, lane, k_length);
    }
    if (has_tile) store_results(acc, p, (int2)(row + lane.x, col + lane.y), lanes);
  }
}
