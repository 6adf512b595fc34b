// The elementwise kernel, for SWAP, ROT, ROTM, COPY, AXPY, HAD and SCAL. It computes y from x, y
// and perhaps a third vector. A task is `span` consecutive elements of one pair of vectors.
//
// Needs: load_store.cl.
// Supplies: the kernel `level1_map`.

// As `Operation` in src/plan/level1/map.rs. Only the first two write x as well.
enum Operation { SWAP, ROTATE, COPY, ADD, MULTIPLY, SCALE, CLEAR };

// One pair of vectors in a batch.
typedef struct {
  value alpha, unused;
  index x_offset, y_offset;
} Member;

// The matrix that ROTATE applies to (x, y), row by row. ROTM's five parameters begin with a flag
// that tells which entries they give.
#define NO_ROTATION -2
INLINE real4 modified_rotation(real flag, Vector parameters) {
  const bool has_diagonal = flag != 0, has_others = flag <= 0;
  return (real4)(has_diagonal ? real_part(vector_at(parameters, 1)) : 1,
                 has_others ? real_part(vector_at(parameters, 3)) : 1,
                 has_others ? real_part(vector_at(parameters, 2)) : -1,
                 has_diagonal ? real_part(vector_at(parameters, 4)) : 1);
}

// All operations share their loads and stores, which are most of the code to compile.
INLINE void map_tile(int operation, Tile tile, value alpha, value beta, real4 rotation, Vector x,
                     Vector y, Vector factor) {
  const bool writes_x = operation <= ROTATE, reads_x = operation < SCALE;
  const bool reads_y = operation == MULTIPLY ? !is_zero(beta)
                                             : operation != COPY && operation != CLEAR;
  Fragment from_x = zero_fragment(), from_y = zero_fragment();
  if (reads_x) from_x = load_fragment(x, tile);
  if (reads_y) from_y = load_fragment(y, tile);

  // SWAP and COPY move bits, and so keep those of a NaN.
  Fragment to_x = from_y, to_y = from_x;
  if (operation == ADD) {
    to_y = narrow_to_fragment(vec_scale(alpha, widen_fragment(from_x)) + widen_fragment(from_y));
  } else if (operation == SCALE) {
    to_y = narrow_to_fragment(vec_scale(alpha, widen_fragment(from_y)));
  } else if (operation == MULTIPLY) {
    const vec512 product = vec_multiply(widen_fragment(from_x), load_values(factor, tile));
    to_y = narrow_to_fragment(vec_scale(alpha, product) + vec_scale(beta, widen_fragment(from_y)));
  } else if (operation == ROTATE && !INPUT_IS_16_BIT && !IS_COMPLEX) {
    to_x = narrow_to_fragment(rotation.s0 * widen_fragment(from_x) +
                              rotation.s1 * widen_fragment(from_y));
    to_y = narrow_to_fragment(rotation.s2 * widen_fragment(from_x) +
                              rotation.s3 * widen_fragment(from_y));
  }
  store_fragment(y, tile, to_y);
  // x is stored last, as in Netlib's ROT, in case x and y are the same vector.
  if (writes_x) store_fragment(x, tile, to_x);
}

// `third` is MULTIPLY's other factor, or ROTM's parameters. ROT has its cosine and sine in alpha
// and beta. `members` is read only if `member_tasks`, the tasks for each of them, is not 0.
KERNEL level1_map(const index tasks, const index operation, const index span, const value alpha,
                  const value beta, VECTOR(x), VECTOR(y), VECTOR(third), const int has_third,
                  global const Member *members, const index member_tasks) {
  const Vector third = VECTOR_OF(third);
  real4 rotation = (real4)(real_part(alpha), real_part(beta), -real_part(beta), real_part(alpha));
  if (operation == ROTATE && has_third) {
    const real flag = real_part(vector_at(third, 0));
    if (flag == NO_ROTATION) return;
    rotation = modified_rotation(flag, third);
  }

  FOR_EACH_ADJACENT_TASK(task) {
    Vector x = VECTOR_OF(x), y = VECTOR_OF(y);
    value member_alpha = alpha;
    index start = task * span;
    if (member_tasks != 0) {
      const index member = task / member_tasks;
      x.data += members[member].x_offset;
      y.data += members[member].y_offset;
      member_alpha = members[member].alpha;
      start -= member * member_tasks * span;
    }
    const index end = min(start + span, y.length);
    const bool vectorized = is_vectorizable(x, start) && is_vectorizable(y, start) &&
                           (operation != MULTIPLY || is_vectorizable(third, start));
    // A core would spend longer on the branches among the operations than on its loads.
    UNROLL for (int known = SWAP; known <= CLEAR; known++) {
      if (known != operation) continue;
      DO_NOT_UNROLL for (; has_whole_tiles(1, start, end, vectorized); start += VEC512_LEN) {
        map_tile(known, whole_tile_at(start), member_alpha, beta, rotation, x, y, third);
      }
    }
    DO_NOT_UNROLL for (index first = start; first < end; first += GROUP_SIZE * VEC512_LEN) {
      const Tile tile = tile_at(first, end, GROUP_SIZE, vectorized);
      map_tile(operation, tile, member_alpha, beta, rotation, x, y, third);
    }
  }
}
