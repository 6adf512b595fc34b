// GEMV: y = alpha A x + beta y, for a submatrix of A, and for each member of a strided batch. x is
// indexed as A's columns are, and y from the submatrix's first row. A task is a block of rows, or
// with split-K some of its columns.
//
// Needs: storage.cl, block_sums.cl, level1/partials.cl, and a main loop (dense_columns.cl,
// dense_rows.cl, structured.cl or cpu.cl) that defines PRODUCT, MAX_PARTIAL_SUMS and `sum_block`.
// That function gives each row `threads_per_row` partial sums.
// Supplies: the kernel that PRODUCT names.

// A GPU divides 64-bit numbers slowly, and most calls have no need to.
INLINE index quotient(index dividend, index divisor) {
  return dividend < divisor ? 0 : dividend / divisor;
}

// `batch` holds the batch strides of A, x and y, and the number of members.
KERNEL PRODUCT(const index tasks, FUSION const coefficient alpha, MATRIX(a), VECTOR(x),
               const coefficient beta, VECTOR(y), const long4 batch, const long4 submatrix,
               const long8 tiling, PARTIALS) {
  LOCAL_SUMS(sums, MAX_PARTIAL_SUMS);
  DECLARE_HANDOVER;
  const Range all_rows = {submatrix.s0, submatrix.s1}, all_cols = {submatrix.s2, submatrix.s3};
  const int block_rows = tiling.s0, threads_per_row = tiling.s1, splits = tiling.s3;
  const index member_blocks = tiling.s2, split_cols = tiling.s4, blocks = member_blocks * batch.s3;

  FOR_EACH_TASK(task) {
    barrier(CLK_LOCAL_MEM_FENCE);  // The previous task has finished with `sums`.
    const index split = quotient(task, blocks), block = task - split * blocks;
    const index member = quotient(block, member_blocks);
    const Range rows = subrange(all_rows, block_rows, block - member * member_blocks);
    const int height = length_of(rows);
    global value *partials = SCRATCH_OF(value, partials) + block * splits * block_rows;
    Matrix a = MATRIX_OF(a);
    Vector x = VECTOR_OF(x), y = OUTPUT_VECTOR_OF(y);
    a.data += member * batch.s0;
    x.data += member * batch.s1;
    y.data = offset_output(y.data, member * batch.s2 + (rows.first - all_rows.first) * y.stride);
    const Epilogue scaling = {alpha, beta,
                              false IF_FUSED(FUSION_OF(member, rows.first, height, 1))};

    if (!ONLY_COMBINES) {
      sum_block(a, x, rows, subrange(all_cols, split_cols, split), threads_per_row, sums);
    }
    reduce_block(sums, block_rows, ONLY_COMBINES ? 1 : threads_per_row);
    if (splits == 1) store_block(scaling, y, height, sums);
    if (!ONLY_COMBINES && splits > 1) store_split(partials + split * block_rows, height, sums);
    const int to_combine = COMBINES(block, splits) ? height : 0;
    combine_splits(partials, splits, block_rows, scaling, y, to_combine, sums);
  }
}
