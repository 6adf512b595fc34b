// The microkernel. It multiplies a micropanel of A, MR by kc, and one of B, NR by kc, as kc rank-1
// updates of an MR by NR microtile in SIMD registers.
//
// Needs: SIMD_WIDTH, in reals; PANEL_VECTORS, which is MR in SIMD vectors; and PANEL_COLS, which
// is NR.
// Supplies: `microkernel`, MR, NR and `simd_vector`.

typedef JOIN(REAL, SIMD_WIDTH) simd_vector;

#define MR (PANEL_VECTORS * SIMD_WIDTH)
#define NR PANEL_COLS

// Computes the first `vectors` SIMD vectors of each column. That is a constant, so the microtile
// stays in registers.
INLINE void multiply_micropanels(int vectors, global real *acc, int acc_stride, bool overwrites,
                                 global const simd_vector *a, global const real *b, int kc) {
  simd_vector microtile[NR][PANEL_VECTORS];
  UNROLL for (int j = 0; j < NR; j++) {
    UNROLL for (int i = 0; i < PANEL_VECTORS; i++) microtile[j][i] = 0;
  }
  _Pragma("unroll 2") for (int k = 0; k < kc; k++, a += PANEL_VECTORS, b += NR) {
    UNROLL for (int j = 0; j < NR; j++) {
      UNROLL for (int i = 0; i < PANEL_VECTORS; i++) {
        if (i < vectors) microtile[j][i] += MULTIPLY_REALS(a[i], b[j]);
      }
    }
  }
  UNROLL for (int j = 0; j < NR; j++) {
    global simd_vector *column = (global simd_vector *)(acc + j * acc_stride);
    UNROLL for (int i = 0; i < PANEL_VECTORS; i++) {
      if (i < vectors) column[i] = overwrites ? microtile[j][i] : column[i] + microtile[j][i];
    }
  }
}

// Adds the product to the column-major accumulators, or overwrites them. The edge cases have
// narrower variants: the last micropanel of A, with only `rows` rows, may be mostly padding, which
// would be much of a small or thin product's work.
OUT_OF_LINE void microkernel(int rows, global real *acc, int acc_stride, bool overwrites,
                             global const simd_vector *a, global const real *b, int kc) {
  if (PANEL_VECTORS > 1 && rows <= SIMD_WIDTH) {
    multiply_micropanels(1, acc, acc_stride, overwrites, a, b, kc);
  } else if (PANEL_VECTORS > 2 && rows <= 2 * SIMD_WIDTH) {
    multiply_micropanels(2, acc, acc_stride, overwrites, a, b, kc);
  } else {
    multiply_micropanels(PANEL_VECTORS, acc, acc_stride, overwrites, a, b, kc);
  }
}
