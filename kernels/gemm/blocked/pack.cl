// The CPU kernel, BLIS's GEMM in outline, is made of this file, microkernel.cl and macrokernel.cl,
// in this order.
//
// This file is the packing. It copies a block of an operand into micropanels, which the microkernel
// reads with unit stride. Each is `width` rows wide (MR for A, NR for B), lies k after k, and is
// padded with zeros. All counts here are of reals.
//
// Packing also turns a complex product into a real one, as BLIS's 1m method does. An element of A
// becomes the matrix [re -im; im re] and one of B the row [re im], so that the accumulators come
// out as (re, im) pairs.
//
// Needs: nothing.
// Supplies: `pack`.

// The unit of packing: four rows for each of four k.
typedef struct {
  real4 at[4];
} Tile4x4;

INLINE void store_4x4(global real *to, int width, Tile4x4 tile) {
  UNROLL for (int k = 0; k < 4; k++) *(global real4 *)(to + k * width) = tile.at[k];
}

INLINE value element_or_zero(Matrix x, index i, index k, index k_end) {
  return i < x.rows && k < k_end ? matrix_at(x, i, k) : ZERO;
}

#if IS_COMPLEX

// Packed reals for each row of an operand.
INLINE int reals_per_row(bool is_a) { return is_a ? 2 : 1; }

// The reals of two rows, or of one row of A, for one complex k.
INLINE void expand(real2 *re, real2 *im, bool is_a, value upper, value lower) {
  *re = is_a ? upper : (real2)(upper.x, lower.x);
  *im = is_a ? (real2)(-upper.y, upper.x) : (real2)(upper.y, lower.y);
}

INLINE Tile4x4 load_dense_4x4(Matrix x, bool is_a, index i, index k) {
  real2 re[2], im[2];
  Tile4x4 tile;
  UNROLL for (int col = 0; col < 2; col++) {
    global const element *from = strided_address(x, i, k + col);
    UNROLL for (int n = 0; n < 2; n++, from += (is_a ? 1 : 2) * x.row_stride) {
      const value upper = as_seen_in(x, load(from));
      const value lower = is_a ? upper : as_seen_in(x, load(from + x.row_stride));
      expand(re + n, im + n, is_a, upper, lower);
    }
    // Joining whole pairs takes a shuffle that crashes Oclgrind.
    tile.at[2 * col] = (real4)(re[0].x, re[0].y, re[1].x, re[1].y);
    tile.at[2 * col + 1] = (real4)(im[0].x, im[0].y, im[1].x, im[1].y);
  }
  return tile;
}

// The real at (row, k) of a tile, where `z` is the element that it comes from.
INLINE real packed_real(value z, bool is_a, int row, int k) {
  if (!is_a) return k % 2 ? z.y : z.x;
  return row % 2 == k % 2 ? z.x : k % 2 ? -z.y : z.y;
}

#else

INLINE int reals_per_row(bool is_a) { return 1; }

INLINE real4 load_real4(global const element *from) { return LOAD_VECTOR(4, from); }

INLINE Tile4x4 load_dense_4x4(Matrix x, bool is_a, index i, index k) {
  global const element *origin = strided_address(x, i, k);
  const index ld = x.row_stride == 1 ? x.col_stride : x.row_stride;
  const real4 p = load_real4(origin), q = load_real4(origin + ld);
  const real4 r = load_real4(origin + 2 * ld), s = load_real4(origin + 3 * ld);
  const Tile4x4 as_stored = {{p, q, r, s}};
  if (x.row_stride == 1) return as_stored;
  const Tile4x4 transposed = {{(real4)(p.x, q.x, r.x, s.x), (real4)(p.y, q.y, r.y, s.y),
                               (real4)(p.z, q.z, r.z, s.z), (real4)(p.w, q.w, r.w, s.w)}};
  return transposed;
}

INLINE real packed_real(value x, bool is_a, int row, int k) { return x; }

#endif

INLINE Tile4x4 load_4x4(Matrix x, bool is_a, index row, index k_first, index k_end) {
  const int shift = reals_per_row(is_a) - 1, rows = 4 >> shift, cols = 4 / PARTS;
  const index i = row >> shift, k = k_first / PARTS;
  if (i + rows <= x.rows && k_first + 4 <= k_end) {
    const bool mirrored = (x.traits & MIRRORED) && !is_stored(x, i, k);
    const Matrix stored = mirrored ? mirror_image(x) : x;
    if (is_plain_block(stored, i, rows, k, cols)) return load_dense_4x4(stored, is_a, i, k);
  }
  union {
    Tile4x4 tile;
    real at[16];
  } out = {{{0, 0, 0, 0}}};
  if (i >= x.rows) return out.tile;
  DO_NOT_UNROLL for (uint position = 0; position < 16; position++) {
    const uint down = position % 4, along = position / 4;
    const value z = element_or_zero(x, i + (down >> shift), k + along / PARTS, k_end / PARTS);
    out.at[position] = packed_real(z, is_a, down, along);
  }
  return out.tile;
}

// The fast path for a dense block, since checking a 4x4 tile takes longer than copying it. It packs
// the whole tiles of the whole micropanels, and returns the rows in those micropanels, or else 0.
INLINE int pack_dense(global real *panels, int width, Matrix x, bool is_a, index row, int rows,
                      index k_first, int kc) {
  const int shift = reals_per_row(is_a) - 1;
  if (!is_plain_block(x, row >> shift, rows >> shift, k_first / PARTS, kc / PARTS)) return 0;
  const int panel_stride = width * ROUND_UP(kc, 4), whole_panels = rows / width;
#if !IS_COMPLEX
  if (x.row_stride == 1) {
    global const element *origin = strided_address(x, row, k_first);
    DO_NOT_UNROLL for (int k = 0; k + 4 <= kc; k += 4) {
      DO_NOT_UNROLL for (int panel = 0; panel < whole_panels; panel++) {
        global const element *from = origin + panel * width + k * x.col_stride;
        global real *to = panels + panel * panel_stride + k * width;
        DO_NOT_UNROLL for (int col = 0; col < 4; col++, from += x.col_stride, to += width) {
          DO_NOT_UNROLL for (int i = 0; i < width; i += 4) {
            *(global real4 *)(to + i) = load_real4(from + i);
          }
        }
      }
    }
    return whole_panels * width;
  }
#endif
  DO_NOT_UNROLL for (int i = 0; i < whole_panels * width; i += 4) {
    global real *to = panels + i / width * panel_stride + i % width;
    DO_NOT_UNROLL for (index k = 0; k + 4 <= kc; k += 4) {
      store_4x4(to + k * width, width,
                load_dense_4x4(x, is_a, (row + i) >> shift, (k_first + k) >> (PARTS - 1)));
    }
  }
  return whole_panels * width;
}

OUT_OF_LINE void pack(global real *panels, int width, Matrix x, bool is_a, index row, int rows,
                      index k_first, int kc) {
  const int panel_stride = width * ROUND_UP(kc, 4);
  const int dense_rows = pack_dense(panels, width, x, is_a, row, rows, k_first, kc);
  rows = ROUND_UP(rows, width);
  // This packs what the fast path has left. The inner loop follows the operand's unit stride.
  const bool is_column_major = x.row_stride == 1;
  DO_NOT_UNROLL for (uint outer = 0; outer < (is_column_major ? kc : rows); outer += 4) {
    const uint done = is_column_major ? (outer + 4 <= kc ? dense_rows : 0)
                                      : (outer < dense_rows ? kc / 4 * 4 : 0);
    DO_NOT_UNROLL for (uint inner = done; inner < (is_column_major ? rows : kc); inner += 4) {
      const uint i = is_column_major ? inner : outer, k = is_column_major ? outer : inner;
      store_4x4(panels + i / width * panel_stride + k * width + i % width, width,
                load_4x4(x, is_a, row + i, k_first + k, k_first + kc));
    }
  }
}
