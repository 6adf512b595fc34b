// The product of k-major weights, A, with a few tokens of another type, B. It streams the weights
// once for each TOKENS of B, and expands them in registers. A task is ROWS rows of the weights, and
// its work-items share out k.
//
// Needs: ../problem.cl, common/prefetch.cl and blocks.cl; ROWS; TOKENS and TOKEN_TYPE; and
// IS_ALIGNED, if 16-bit weights consist of aligned vectors. B's view counts 16-bit words. With a
// WIDTH of 4, its vectors are aligned and GROUP_SIZE is at least 4. C may have any strides.
// Supplies: the kernel `gemm_thin`.

// A work-item takes WIDTH weights from each half of a block, since they share their bytes in Q4_0.
#define HALF_BLOCK (BLOCK_WEIGHTS / 2)
#define ITEMS_PER_BLOCK (HALF_BLOCK / WIDTH)

#if TOKEN_TYPE == F32
#define TOKEN_ELEMENT float
#define WIDEN_TOKENS(width, stored) (stored)
#else
#define TOKEN_ELEMENT ushort
#define WIDEN_TOKENS(width, bits) \
  (TOKEN_TYPE == F16 ? FROM_F16(width, bits) : FROM_BF16(width, bits))
#endif

// A GPU's work-item keeps one sum for each result, and a CPU a vector of them.
#if WIDTH == 4
typedef JOIN(TOKEN_ELEMENT, WIDTH) StoredTokens;
typedef float Sum;

INLINE Sum add_products(floats x, floats y, Sum sum) {
  return x.w * y.w + (x.z * y.z + (x.y * y.y + (x.x * y.x + sum)));
}
INLINE float total_of(Sum sum) { return sum; }
#else
typedef JOIN(TOKEN_ELEMENT, WIDTH) __attribute__((aligned(sizeof(TOKEN_ELEMENT)))) StoredTokens;
typedef float8 Sum;

// In a swizzle Oclgrind loses track of what is initialised.
typedef union {
  floats whole;
  Sum halves[2];
  float at[WIDTH];
} Parts;

INLINE Sum add_products(floats x, floats y, Sum sum) {
  const Parts u = {x}, v = {y};
  return u.halves[1] * v.halves[1] + (u.halves[0] * v.halves[0] + sum);
}

INLINE float total_of(Sum sum) {
  Parts parts;
  parts.halves[0] = sum;
  UNROLL for (int n = 7; n > 0; n--) parts.at[(n - 1) / 2] += parts.at[n];
  return parts.at[0];
}
#endif

// Those in blocks are yet to be scaled.
INLINE floats load_weights(global const element *row, int block, int first) {
#if INPUT_IS_IN_BLOCKS
  return quants_of(row + block * BLOCK_ELEMENTS, first);
#elif IS_ALIGNED
  return LOAD_ALIGNED(WIDTH, row + block * BLOCK_ELEMENTS + first);
#else
  return LOAD_VECTOR(WIDTH, row + block * BLOCK_ELEMENTS + first);
#endif
}

// Where a task's rows of both operands start. Those past the end repeat the last.
typedef struct {
  global const element *weights[ROWS];
  global const TOKEN_ELEMENT *tokens[TOKENS];
  index bytes_to_next;  // To the weights of the work-group's next task.
} Rows;

INLINE floats load_tokens(global const TOKEN_ELEMENT *row, int block, int first) {
  const StoredTokens stored = *(global const StoredTokens *)(row + block * BLOCK_WEIGHTS + first);
  return WIDEN_TOKENS(WIDTH, stored);
}

INLINE void add_block(Sum sums[TOKENS][ROWS], const Rows *rows, int block, int first) {
  const int second = first + HALF_BLOCK;
  floats x[TOKENS], y[TOKENS];
  UNROLL for (int j = 0; j < TOKENS; j++) {
    x[j] = load_tokens(rows->tokens[j], block, first);
    y[j] = load_tokens(rows->tokens[j], block, second);
  }
  UNROLL for (int i = 0; i < ROWS; i++) {
    global const element *row = rows->weights[i];
    const floats u = load_weights(row, block, first), v = load_weights(row, block, second);
    prefetch_ahead(row + block * BLOCK_ELEMENTS, rows->bytes_to_next);
    UNROLL for (int j = 0; j < TOKENS; j++) {
#if INPUT_IS_IN_BLOCKS
      const Sum unscaled = add_products(v, y[j], add_products(u, x[j], -0.0f));
      sums[j][i] += scale_of(row + block * BLOCK_ELEMENTS) * unscaled;
#else
      sums[j][i] = add_products(v, y[j], add_products(u, x[j], sums[j][i]));
#endif
    }
  }
}

// This work-item's share of each of the task's results.
INLINE void sum_share(float totals[TOKENS][ROWS], const Rows *rows, int k_length) {
  Sum sums[TOKENS][ROWS];
  UNROLL for (int n = 0; n < TOKENS * ROWS; n++) sums[n / ROWS][n % ROWS] = 0;
  const int blocks = k_length / BLOCK_WEIGHTS, first = (uint)ITEM % ITEMS_PER_BLOCK * WIDTH;
  DO_NOT_UNROLL for (int block = (uint)ITEM / ITEMS_PER_BLOCK; block < blocks;
                     block += GROUP_SIZE / ITEMS_PER_BLOCK) {
    add_block(sums, rows, block, first);
  }
  UNROLL for (int n = 0; n < TOKENS * ROWS; n++) {
    totals[n / ROWS][n % ROWS] = total_of(sums[n / ROWS][n % ROWS]);
  }
#if !INPUT_IS_IN_BLOCKS
  DO_NOT_UNROLL for (int k = blocks * BLOCK_WEIGHTS + ITEM; k < k_length; k += GROUP_SIZE) {
    UNROLL for (int n = 0; n < TOKENS * ROWS; n++) {
      const TOKEN_ELEMENT stored = rows->tokens[n / ROWS][k];
      totals[n / ROWS][n % ROWS] += load(rows->weights[n % ROWS] + k) * WIDEN_TOKENS(, stored);
    }
  }
#endif
}

KERNEL gemm_thin(const index tasks, PRODUCT) {
  // The padding avoids bank conflicts.
  local float shares[TOKENS * ROWS][GROUP_SIZE + 1];
  const index down = DIVIDE_UP(MATRIX_OF(c).rows, ROWS);
  const index across = DIVIDE_UP(MATRIX_OF(c).cols, TOKENS);
  FOR_EACH_TASK(task) {
    const index band = task / across, member = band / down;
    const index row = (band - member * down) * ROWS, col = (task - band * across) * TOKENS;
    const Product p = PRODUCT_OF(member);
    Rows rows;
    rows.bytes_to_next = get_num_groups(0) * ROWS * p.a.row_stride * sizeof(element);
    UNROLL for (int i = 0; i < ROWS; i++) {
      rows.weights[i] = strided_address(p.a, min(row + i, p.c.rows - 1), 0);
    }
    UNROLL for (int j = 0; j < TOKENS; j++) {
      rows.tokens[j] =
          (global const TOKEN_ELEMENT *)strided_address(p.b, min(col + j, p.c.cols - 1), 0);
    }
    float totals[TOKENS][ROWS];
    sum_share(totals, &rows, p.a.cols);

    barrier(CLK_LOCAL_MEM_FENCE);  // The previous task has finished with `shares`.
    UNROLL for (int n = 0; n < TOKENS * ROWS; n++) shares[n][ITEM] = totals[n / ROWS][n % ROWS];
    barrier(CLK_LOCAL_MEM_FENCE);
    DO_NOT_UNROLL for (int n = ITEM; n < TOKENS * ROWS; n += GROUP_SIZE) {
      const index i = row + n % ROWS, j = col + n / ROWS;
      float total = 0;
      for (int item = 0; item < GROUP_SIZE; item++) total += shares[n][item];
      if (i < p.c.rows && j < p.c.cols) store_c(p, i, j, total, load_old_c(p, i, j));
    }
  }
}
