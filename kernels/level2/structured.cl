// GEMV on a GPU, for a triangular, symmetric, Hermitian or banded matrix, packed or not. Each
// work-item computes a partial sum of one row.
//
// Needs: row_reduce.cl and block_sums.cl.
// Supplies: the main loop that product.cl needs.

#define PRODUCT level2_structured
#define MAX_PARTIAL_SUMS GROUP_SIZE

INLINE void sum_block(Matrix a, Vector x, Range rows, Range cols, int threads_per_row,
                      local value *sums) {
  // For coalescing, consecutive work-items follow the matrix's contiguous direction. A mirrored
  // matrix is read in both directions, and going down a block's few rows first serves both.
  const bool rows_first = is_column_major(a) || (a.traits & MIRRORED);
  const int block_rows = divide_by_power(GROUP_SIZE, threads_per_row);
  const int row = rows_first ? ITEM & (block_rows - 1) : divide_by_power(ITEM, threads_per_row);
  const int thread = rows_first ? divide_by_power(ITEM, block_rows) : ITEM & (threads_per_row - 1);
  const index i = rows.first + row;

  value sum = ZERO;
  if (i < rows.end) {
    if (thread == 0) sum = diagonal_term(a, x, i, cols);
    DO_NOT_UNROLL for (int part = 0; part < stored_part_count(a); part++) {
      sum += partial_row_sum(stored_part(a, part), x, i, cols, thread, threads_per_row);
    }
  }
  *sum_at(sums, thread * block_rows + row) = sum;
}
