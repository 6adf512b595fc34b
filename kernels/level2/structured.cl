// A GPU's product with a triangular, symmetric or Hermitian matrix, or a band, packed or not.
// A work-item is one lane of one row.

#define PRODUCT level2_structured
#define SUMS GROUP_SIZE

INLINE void sum_block(Matrix a, Vector x, Range rows, Range cols, int lanes,
                      local value *sums) {
  // Neighbouring work-items follow the lines. A mirrored matrix has lines both ways, and going
  // down a block's few rows first serves both.
  const bool goes_down = lines_are_columns(a) || (a.traits & MIRRORED);
  const int block_rows = GROUP_SIZE / lanes;
  const int row = goes_down ? ITEM % block_rows : ITEM / lanes;
  const int lane = goes_down ? ITEM / block_rows : ITEM % lanes;
  const index i = rows.first + row;

  value sum = ZERO;
  if (i < rows.end) {
    if (lane == 0) sum = diagonal_term(a, x, i, cols);
    DO_NOT_UNROLL for (int piece = 0; piece < piece_count(a); piece++) {
      sum += lane_sum(piece_of(a, piece), x, i, cols, lane, lanes);
    }
  }
  sums[lane * block_rows + row] = sum;
}
