// The sums of a block of rows, in local memory. A row may have several partial sums there, at
// `sum_at(sums, thread * block_rows + row)`, and with split-K several in scratch, at
// `partials[split * block_rows + row]`. Both are added in a fixed order.
//
// Needs: storage.cl, common/epilogue.cl and level1/partials.cl.
// Supplies: LOCAL_SUMS, `sum_at`, `reduce_block`, `store_split`, `store_block` and
// `combine_splits`.

// A gap after every 32 sums spreads those of one row over the banks of local memory.
#define PADDED(position) (GROUP_SIZE == 1 ? (position) : (position) + (position) / 32)
#define LOCAL_SUMS(name, capacity) local value name[PADDED(capacity)]

INLINE local value *sum_at(local value *sums, uint position) { return sums + PADDED(position); }

#define RADIX 8

// A tree reduction that leaves each row's total in its first sum. `threads_per_row` is a power of
// two. All work-items call this, and it has a barrier at both ends.
INLINE void reduce_block(local value *sums, int block_rows, int threads_per_row) {
#if GROUP_SIZE > 1
  DO_NOT_UNROLL for (int most = GROUP_SIZE; most > 1; most /= RADIX) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const int before = block_rows * min(threads_per_row, most);
    const int after = block_rows * clamp(most / RADIX, 1, threads_per_row);
    DO_NOT_UNROLL for (int first = ITEM; first < after && after < before; first += GROUP_SIZE) {
      value sum = *sum_at(sums, first);
      UNROLL for (int term = 1; term < RADIX; term++) {
        if (first + term * after < before) sum += *sum_at(sums, first + term * after);
      }
      *sum_at(sums, first) = sum;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

INLINE void store_split(global value *split, int height, local value *sums) {
  DO_NOT_UNROLL for (int row = ITEM; row < height; row += GROUP_SIZE) {
    split[row] = *sum_at(sums, row);
  }
}

// `y` starts at the block's first row.
INLINE void store_block(Epilogue scaling, Vector y, int height, local value *sums) {
  DO_NOT_UNROLL for (int row = ITEM; row < height; row += GROUP_SIZE) {
    const output_value old = load_old(scaling, output_at(y, row));
    vector_set(y, row, epilogue(scaling, row, 0, *sum_at(sums, row), old));
  }
}

// No other work hides the latency of these loads, so many are in flight at once.
#define SPLITS_IN_FLIGHT (GROUP_SIZE == 1 ? 1 : IS_DOUBLE && IS_COMPLEX ? 8 : 16)

// Adds up the splits of a block, and stores its `height` rows, which may be none. `block_rows` is a
// power of two, unless the group is a single work-item.
INLINE void combine_splits(global const value *partials, int splits, int block_rows,
                           Epilogue scaling, Vector y, int height, local value *sums) {
  if (MAY_SKIP_BARRIERS && height == 0) return;
  const int stride = max(block_rows, GROUP_SIZE);
  barrier(CLK_LOCAL_MEM_FENCE);  // The last step has finished with `sums`.
  DO_NOT_UNROLL for (int position = ITEM; position < stride && height > 0; position += GROUP_SIZE) {
    const int row = GROUP_SIZE == 1 ? position : position & (block_rows - 1);
    const int end = row < height ? splits * block_rows : 0;
    value sum = ZERO;
    DO_NOT_UNROLL for (int first = position; first < end; first += SPLITS_IN_FLIGHT * stride) {
      value terms[SPLITS_IN_FLIGHT];
      UNROLL for (int k = 0; k < SPLITS_IN_FLIGHT; k++) {
        terms[k] = first + k * stride < end ? partials[first + k * stride] : ZERO;
      }
      UNROLL for (int k = 0; k < SPLITS_IN_FLIGHT; k++) sum += terms[k];
    }
    *sum_at(sums, position) = sum;
  }
  reduce_block(sums, block_rows, divide_by_power(stride, block_rows));
  store_block(scaling, y, height, sums);
}
