// The loops around the microkernel. A work-group is one work-item on one core, and a task is a
// block of C. The block's accumulators stay in the core's own scratch until the epilogue, while the
// operands pass through the caches: a micropanel of B stays in L1, and MC by KC of A in L2.
//
// Needs: problem.cl, pack.cl and microkernel.cl; a GROUP_SIZE of 1; and GROUPS, since each
// work-group has its own scratch.
// Supplies: the kernel `gemm_blocked`.

typedef struct {
  index row, col;
  int rows, cols;
  global real *acc;  // The accumulators, column-major.
  int acc_stride, mc;
  global real *packed_a, *packed_b;
} Block;

// One rank-kc update of a block: BLIS's ic loop, and in it the macrokernel's jr and ir loops.
// `k_first`, `kc` and the rows count reals, as packing does.
INLINE void update_block(Block block, Product p, index k_first, int kc, bool overwrites) {
  const int padded_kc = ROUND_UP(kc, 4);
  pack(block.packed_b, NR, p.b, false, block.col, block.cols, k_first, kc);
  for (int ic = 0; ic < block.rows * PARTS; ic += block.mc) {
    const int rows = min(block.rows * PARTS - ic, block.mc);
    pack(block.packed_a, MR, p.a, true, block.row * PARTS + ic, rows, k_first, kc);
    for (int jr = 0; jr < block.cols; jr += NR) {
      for (int ir = 0; ir < rows; ir += MR) {
        const index row = block.row + (ic + ir) / PARTS;
        if (!is_wanted_block(p.c, row, MR / PARTS, block.col + jr, NR)) continue;
        microkernel(rows - ir, block.acc + jr * block.acc_stride + ic + ir, block.acc_stride,
                    overwrites, (global const simd_vector *)(block.packed_a + ir * padded_kc),
                    block.packed_b + jr * padded_kc, kc);
      }
    }
  }
}

#if !IS_COMPLEX
typedef JOIN(OUTPUT_REAL, SIMD_WIDTH) simd_output;
DEFINE_SIMD_EPILOGUE(SIMD_WIDTH)
#endif

// Stores whole SIMD vectors of column `j` from row `i` on, and returns the first row that is left.
INLINE index store_vectors(Product p, index i, index end, index j, global const value *acc) {
#if !IS_COMPLEX
  if (p.c.row_stride != 1) return i;
  DO_NOT_UNROLL for (; i + SIMD_WIDTH <= end; i += SIMD_WIDTH, acc += SIMD_WIDTH) {
    global output *to = output_address(p.c, i, j);
    const simd_vector accumulators = JOIN(vload, SIMD_WIDTH)(0, acc);
    const simd_output old = reads_c(p.epilogue) ? LOAD_OUTPUTS(SIMD_WIDTH, to) : (simd_output)0;
    const simd_output result = simd_epilogue(p.epilogue, i, j, accumulators, old);
    STORE_OUTPUTS(SIMD_WIDTH, to, result);
  }
#endif
  return i;
}

OUT_OF_LINE void store_block(Block block, Product p) {
  DO_NOT_UNROLL for (index j = block.col; j < block.col + block.cols; j++) {
    global const value *acc =
        (global const value *)(block.acc + (j - block.col) * block.acc_stride);
    const index first = max(block.row, j - p.c.ku);
    const index end = min(block.row + block.rows, j + p.c.kl + 1);
    const index tail = store_vectors(p, first, end, j, acc + (first - block.row));
    DO_NOT_UNROLL for (index i = tail; i < end; i++) {
      store_c(p, i, j, acc[i - block.row], load_old_c(p, i, j));
    }
  }
}

// `blocking` holds the rows and the columns of a block, which are whole microtiles, then KC, and
// then the reals of scratch that each work-group has. `mc` and KC count reals.
KERNEL gemm_blocked(const index tasks, PRODUCT, const long4 blocking, const index mc,
                    SCRATCH(work)) {
  const int block_rows = blocking.s0, block_cols = blocking.s1, kc = blocking.s2;
  const index blocks_m = DIVIDE_UP(MATRIX_OF(c).rows, block_rows);
  const index blocks_n = DIVIDE_UP(MATRIX_OF(c).cols, block_cols);
  Block block;
  block.acc_stride = block_rows * PARTS;
  block.mc = mc;
  block.acc = SCRATCH_OF(real, work) + get_group_id(0) * blocking.s3;
  block.packed_a = block.acc + block.acc_stride * block_cols;
  block.packed_b = block.packed_a + min(block.acc_stride, block.mc) * kc;

  FOR_EACH_TASK(task) {
    const Product p = PRODUCT_OF(task / (blocks_m * blocks_n));
    const index block_n = task / blocks_m % blocks_n;
    // Each column of blocks is rotated one further, which balances the load of a triangle.
    block.row = (task + block_n) % blocks_m * block_rows;
    block.col = block_n * block_cols;
    block.rows = min(p.c.rows - block.row, (index)block_rows);
    block.cols = min(p.c.cols - block.col, (index)block_cols);
    if (!is_wanted_block(p.c, block.row, block.rows, block.col, block.cols)) continue;

    const Range k_range = k_range_of(p, block.row, block.rows, block.col, block.cols);
    const index k_first = k_range.first * PARTS, k_end = k_range.end * PARTS;
    // BLIS's pc loop. It runs once even for an empty k range, to clear the accumulators.
    index pc = k_first;
    do {
      update_block(block, p, pc, clamp(k_end - pc, 0L, (index)kc), pc == k_first);
      pc += kc;
    } while (pc < k_end);
    store_block(block, p);
  }
}
