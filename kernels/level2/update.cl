// Rank-1 and rank-2 updates: A = A + alpha x y^T + beta u v^T, on the stored part of a column-major
// matrix. A zero beta leaves u and v unread. A task is a block of A.
//
// Needs: storage.cl, and a main loop (gpu_update.cl or cpu_update.cl) that defines UPDATE and
// `update_block`.
// Supplies: the kernel that UPDATE names.

KERNEL UPDATE(const index tasks, MATRIX(a), const value alpha, VECTOR(x), VECTOR(y),
              const value beta, VECTOR(u), VECTOR(v), const long4 tiling) {
  const Matrix a = MATRIX_OF(a);
  const Range all_rows = {0, a.rows}, all_cols = {0, a.cols};
  const int warp_size = tiling.s0;
  const index block_rows = tiling.s1, block_cols = tiling.s2, blocks_down = tiling.s3;

  FOR_EACH_TASK(task) {
    const index across = task / blocks_down;
    const Range rows = subrange(all_rows, block_rows, task - across * blocks_down);
    const Range cols = subrange(all_cols, block_cols, across);
    if (rows.first - cols.end >= a.kl || cols.first - rows.end >= a.ku) continue;
    update_block(a, rows, cols, alpha, VECTOR_OF(x), VECTOR_OF(y), beta, VECTOR_OF(u), VECTOR_OF(v),
                 warp_size);
  }
}
