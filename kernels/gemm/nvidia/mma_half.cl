// The warp-level MMA for half, bfloat16 and pairs of int8, with ldmatrix.
//
// Needs: mma.cl.
// Supplies: a warp-level MMA, as mma_mainloop.cl describes it.

#define ENTRY nvidia_mma_half
#define MMA_K 16

// Each uint4 holds this lane's share of 16 rows by 16 k.
typedef struct {
  uint4 a[WARP_M / 16], b[WARP_N / 16];
} Fragments;

// Loads four 8x8 matrices. Each eight lanes address the lines of the one at `origin + delta`.
INLINE uint4 ldmatrix_x4(uint stage, Layout layout, Coord origin, Coord delta) {
  const Coord own = layout.is_k_major ? coord(origin.row + LANE % 8, origin.k)
                                      : coord(origin.row, origin.k + LANE % 8);
  const uint address = staged_address(stage, layout, own, delta);
  uint matrices[4];
  if (layout.is_k_major) {
    LDMATRIX_X4("", matrices, address);
  } else {
    LDMATRIX_X4(".trans", matrices, address);
  }
  return (uint4)(matrices[0], matrices[1], matrices[2], matrices[3]);
}

INLINE void load_fragments(Fragments *fragments, uint stage, int k, Product p) {
  // mma.sync wants the 8x8 matrices of A with k varying fastest, and those of B with the row.
  const uint fast = LANE / 8 % 2 * 8, slow = LANE / 16 * 8;
  const Coord a = coord(warp_row() + slow, fast), b = coord(warp_col() + fast, slow);
  UNROLL for (int i = 0; i < WARP_M / 16; i++) {
    fragments->a[i] = ldmatrix_x4(stage, a_layout(), a, coord(i * 16, k));
  }
  UNROLL for (int j = 0; j < WARP_N / 16; j++) {
    fragments->b[j] = ldmatrix_x4(stage, b_layout(), b, coord(j * 16, k));
  }
}

INLINE void warp_mma(Accumulators *acc, const Fragments *fragments) {
  UNROLL for (int j = 0; j < WARP_N / 16; j++) {
    UNROLL for (int i = 0; i < WARP_M / 8; i++) {
      const uint2 a = i % 2 ? fragments->a[i / 2].hi : fragments->a[i / 2].lo;
      mma(&acc->at[0][2 * j][2 * i], &acc->at[0][2 * j + 1][2 * i], a, fragments->b[j]);
    }
  }
}
