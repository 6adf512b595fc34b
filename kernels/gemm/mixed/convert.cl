// Copies a batch of matrices into scratch, in the type and the layout that a GEMM kernel takes.
// The copy is column-major, and its columns are padded with zeros to whole runs. A work-item
// converts one run of WIDTH elements.
//
// Needs: blocks.cl, with a WIDTH of 16. Blocks lie along the columns.
// Supplies: the kernel `gemm_convert`.

typedef JOIN(REAL, WIDTH) Run;

INLINE Run load_run(Matrix from, index i, index j) {
  global const element *column = strided_address(from, 0, j);
#if INPUT_IS_IN_BLOCKS
  global const element *block = column + i / BLOCK_WEIGHTS * BLOCK_ELEMENTS;
  return scale_of(block) * quants_of(block, i & WIDTH);
#else
  if (from.row_stride == 1 && i + WIDTH <= from.rows) return LOAD_VECTOR(WIDTH, column + i);
  union {
    real at[WIDTH];
    Run whole;
  } run;
  UNROLL for (int n = 0; n < WIDTH; n++) {
    run.at[n] = i + n < from.rows ? load(column + (i + n) * from.row_stride) : 0;
  }
  return run.whole;
#endif
}

INLINE void store_run(global output *to, Run run) {
#if OUTPUT == F16
  // Straight to memory, NVIDIA's compiler stores each half by itself.
  union {
    ushort16 halves;
    uint8 words;
  } bits;
  vstore_half16_rte(run, 0, (private half *)&bits);
  *(global uint8 *)to = bits.words;
#else
  STORE_ALIGNED(WIDTH, to, run);
#endif
}

// `batch` holds the batch strides of both, the number of members, and the runs in a task.
KERNEL gemm_convert(const index tasks, MATRIX(from), MATRIX(to), const long4 batch) {
  const Matrix to = OUTPUT_MATRIX_OF(to);
  // A panel is small enough to count its runs in 32 bits, which divide faster.
  const uint down = DIVIDE_UP(to.rows, WIDTH), across = to.cols, runs = down * across;
  FOR_EACH_TASK(task) {
    const uint end = min((task + 1) * batch.s3, runs * batch.s2);
    for (uint position = task * batch.s3 + ITEM; position < end; position += GROUP_SIZE) {
      const uint member = position / runs, run = position - member * runs;
      Matrix from = MATRIX_OF(from);
      from.data += member * batch.s0;
      // Neighbours load from neighbouring addresses.
      const uint j = from.row_stride == 1 ? run / down : run % across;
      const uint i = WIDTH * (from.row_stride == 1 ? run - j * down : run / across);
      store_run(output_address(to, i, j) + member * batch.s1, load_run(from, i, j));
    }
  }
}
