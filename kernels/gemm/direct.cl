// GEMM for small problems: a work-item computes one element, straight from global memory. One
// variant serves every layout, and it is short because a driver's load time grows with its length.
//
// Needs: problem.cl.
// Supplies: the kernel `gemm_direct`.

#define K_UNROLL 8

KERNEL gemm_direct(const index tasks, PRODUCT, const index elements) {
  const uint rows = MATRIX_OF(c).rows, cols = MATRIX_OF(c).cols;
  FOR_EACH_TASK(task) {
    const uint position = (uint)task * GROUP_SIZE + ITEM, col_in_batch = position / rows;
    if (position >= (uint)elements) continue;
    const uint i = position % rows, j = col_in_batch % cols;
    const Product p = PRODUCT_OF(col_in_batch / cols);
    if (!is_stored(p.c, i, j)) continue;

    global const element *a = strided_address(p.a, i, 0), *b = strided_address(p.b, j, 0);
    const int k_length = reads_inputs(p) ? p.a.cols : 0;
    value accumulator = ZERO;
    DO_NOT_UNROLL for (int k_left = k_length; k_left > 0; k_left -= K_UNROLL) {
      // All loads are issued before their first use, so that their latencies overlap.
      value x[K_UNROLL], y[K_UNROLL];
      UNROLL for (int k = 0; k < K_UNROLL; k++, a += p.a.col_stride, b += p.b.col_stride) {
        x[k] = k < k_left ? load(a) : ZERO;
        y[k] = k < k_left ? load(b) : ZERO;
      }
      UNROLL for (int k = 0; k < K_UNROLL; k++) {
        accumulator = multiply_add(as_seen_in(p.a, x[k]), as_seen_in(p.b, y[k]), accumulator);
      }
    }
    store_c(p, i, j, accumulator, load_old_c(p, i, j));
  }
}
