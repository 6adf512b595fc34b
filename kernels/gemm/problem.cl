// The problem that every GEMM kernel solves: C = alpha A B^T + beta C, for each member of a batch.
// A is m by k and B is n by k, so that both operands are read alike: k counts their columns. An
// operand is k-major if it is contiguous along k. C is column-major.
//
// Needs: common/epilogue.cl.
// Supplies: the kernel parameters PRODUCT, from which PRODUCT_OF makes one member's `Product`;
// `reads_inputs`; `k_range_of` and `is_wanted_block`, which skip what a triangle leaves out; and
// `load_old_c` and `store_c`, which take one element through the epilogue.

typedef struct {
  Matrix a, b, c;
  Epilogue epilogue;
} Product;

// One member of a batch that is given as a list.
typedef struct {
  coefficient alpha, beta;
  index a_offset, b_offset, c_offset;
} Member;

// `batch` holds the batch strides of A, B and C, and whether `members` is to be used instead.
#define PRODUCT                                                                            \
  FUSION MATRIX(a), MATRIX(b), MATRIX(c), const coefficient alpha, const coefficient beta, \
      const long4 batch, global const Member *members
#define PRODUCT_OF(member) MEMBER_OF(batch, member)
#define MEMBER_OF(batch, member)                                                           \
  product_of(MATRIX_OF(a), MATRIX_OF(b), OUTPUT_MATRIX_OF(c), alpha, beta, batch, members, \
             member IF_FUSED(FUSION_OF(member, 0, c_view.s1, c_view.s2)))

INLINE Product product_of(Matrix a, Matrix b, Matrix c, coefficient alpha, coefficient beta,
                          long4 batch, global const Member *members,
                          index member IF_FUSED(Fusion fusion)) {
  const bool listed = batch.s3 != 0;
  a.data += listed ? members[member].a_offset : member * batch.s0;
  b.data += listed ? members[member].b_offset : member * batch.s1;
  c.data = offset_output(c.data, listed ? members[member].c_offset : member * batch.s2);
  const Epilogue epilogue = {listed ? members[member].alpha : alpha,
                             listed ? members[member].beta : beta,
                             (c.traits & HERMITIAN) != 0 IF_FUSED(fusion)};
  const Product product = {a, b, c, epilogue};
  return product;
}

INLINE bool reads_inputs(Product p) { return !is_zero_coefficient(p.epilogue.alpha); }

INLINE Range intersect(Range x, Range y) {
  const Range both = {max(x.first, y.first), min(x.end, y.end)};
  return both;
}

// The k range outside which these rows of an operand are all zero.
INLINE Range nonzero_k_range(Matrix x, index row, index rows) {
  const Range all = {0, x.cols}, stored = {row - x.kl, row + rows + x.ku};
  return x.traits & MIRRORED ? all : intersect(all, stored);
}

// The k range that contributes to a block of C. It is empty if alpha is 0, so A and B are not read.
INLINE Range k_range_of(Product p, index row, index rows, index col, index cols) {
  if (!reads_inputs(p)) return (Range){0, 0};
  return intersect(nonzero_k_range(p.a, row, rows), nonzero_k_range(p.b, col, cols));
}

// Whether a block meets the triangle of C that is to be computed.
INLINE bool is_wanted_block(Matrix c, index row, index rows, index col, index cols) {
  return row - (col + cols - 1) <= c.kl && col - (row + rows - 1) <= c.ku;
}

// The load is apart from the store, so that a kernel can issue it early and hide its latency.
INLINE output_value load_old_c(Product p, index i, index j) {
  return load_old(p.epilogue, output_address(p.c, i, j));
}

INLINE void store_c(Product p, index i, index j, value accumulator, output_value old) {
  store(output_address(p.c, i, j), epilogue(p.epilogue, i, j, accumulator, old));
}
