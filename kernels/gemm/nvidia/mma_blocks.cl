// Multiplies one block of a warp's weights by all of the tile's tokens, with mma.sync.
//
// Needs: mma.cl and block_stages.cl.
// Supplies: an instruction, as blocks_mainloop.cl describes it.

#define ENTRY nvidia_mma_blocks
#define STAGES_IN_USE 1

INLINE void stage_barrier(void) { barrier(CLK_LOCAL_MEM_FENCE); }

INLINE void multiply_block(Accumulators *acc, uint stage, int block, uint4 weights[][2]) {
  UNROLL for (int i = 0; i < TILE_M / 8; i++) {
    uint tokens[4];
    LDMATRIX_X4("", tokens, stage + token_offset(LANE % 8, 4 * block + LANE / 8) + i * 8 * 128);
    UNROLL for (int n = 0; n < 2; n++) {
      UNROLL for (int j = 0; j < WARP_N / 16; j++) {
        mma(&acc->at[0][2 * j][2 * i], &acc->at[0][2 * j + 1][2 * i],
            (uint2)(tokens[2 * n], tokens[2 * n + 1]), weights[j][n]);
      }
    }
  }
}

INLINE void finish_products(Accumulators *acc) {}
