// The epilogue of every GEMM and GEMV kernel, which turns an accumulator into an element of C:
//
//     C(i, j) = alpha * accumulator + beta * C(i, j)
//
// or, if it is fused,
//
//     C(i, j) = activate(alpha * row_scales(i) * col_scales(j) * accumulator + beta * C(i, j)
//                        + row_bias(i) + col_bias(j))
//
// Kernels differ in how they load and store C, but all of them compute it with `epilogue`. With
// split-K it runs once, on the sum of the partial accumulators.
//
// (i, j) are coordinates in the kernel's own view of C, which the planner may have transposed or
// cut into blocks, and j is 0 in GEMV. They may lie beyond C if the result is not stored.
//
// Needs: fusion.cl and activation.cl.
// Supplies: `Epilogue`, `epilogue`, DEFINE_SIMD_EPILOGUE, `reads_c`, NO_OLD and `load_old`; and
// with FUSED, `fused_epilogue`.

typedef struct UNPADDED {
  coefficient alpha, beta;
  bool has_real_diagonal;  // For a Hermitian C.
#ifdef FUSED
  Fusion fusion;
#endif
} Epilogue;

// With a beta of 0, C may hold NaN or be write-only. It is not loaded then, and `old` is NO_OLD.
INLINE bool reads_c(Epilogue e) { return !is_zero_coefficient(e.beta); }
#define NO_OLD ((output_value)0)

// The `old` of `epilogue`: what an element of C holds before the call, if that matters.
INLINE output_value load_old(Epilogue e, global const output *from) {
  return reads_c(e) ? load_output(from) : NO_OLD;
}

// DEFINE_SIMD_EPILOGUE makes `simd_epilogue`, for a vector of reals from row `i` on. A CPU's
// compiler does not vectorise a loop over `epilogue` well, which can double the time of a product
// with a small k.
#define SIMD_EPILOGUE(width)                                                    \
  INLINE JOIN(OUTPUT_REAL, width) simd_epilogue(Epilogue e, index i, index j,   \
                                                JOIN(REAL, width) accumulators, \
                                                JOIN(OUTPUT_REAL, width) old)

#if OUTPUT == I32
// alpha is 1, and beta 0 or 1. The addition wraps round.
INLINE int epilogue(Epilogue e, index i, index j, int accumulator, int old) {
  return as_int(as_uint(accumulator) + as_uint(old));
}

#define DEFINE_SIMD_EPILOGUE(width)                                                             \
  SIMD_EPILOGUE(width) {                                                                        \
    return JOIN(as_int, width)(JOIN(as_uint, width)(accumulators) + JOIN(as_uint, width)(old)); \
  }

#elif defined(FUSED)
#define FUSED_SUM(e, col, row_scale, accumulator, old, row_bias) \
  (e.alpha * col.scale * row_scale * accumulator + (e.beta * old + (row_bias + col.bias)))

// For a kernel that has loaded the terms ahead.
INLINE float fused_epilogue(Epilogue e, Terms row, Terms col, value accumulator, float old) {
  return activate(FUSED_SUM(e, col, row.scale, (float)accumulator, old, row.bias));
}

INLINE float epilogue(Epilogue e, index i, index j, value accumulator, float old) {
  return fused_epilogue(e, row_terms(e.fusion, i), col_terms(e.fusion, j), accumulator, old);
}

#define DEFINE_SIMD_EPILOGUE(width)                                                           \
  DEFINE_ACTIVATION(simd_activate, JOIN(float, width))                                        \
  SIMD_EPILOGUE(width) {                                                                      \
    const JOIN(float, width) scales = TERMS_AT(width, ROW_SCALES, e.fusion.row_scales, i, 1); \
    const JOIN(float, width) bias = TERMS_AT(width, ROW_BIAS, e.fusion.row_bias, i, -0.0f);   \
    const JOIN(float, width) sums = JOIN(convert_float, width)(accumulators);                 \
    const Terms col = col_terms(e.fusion, j);                                                 \
    return simd_activate(FUSED_SUM(e, col, scales, sums, old, bias));                         \
  }

#else
#if IS_INTEGER
INLINE float epilogue(Epilogue e, index i, index j, int accumulator, float old) {
  return e.alpha * accumulator + e.beta * old;
}
#else
INLINE value epilogue(Epilogue e, index i, index j, value accumulator, value old) {
  const value result = scale(e.alpha, accumulator) + scale(e.beta, old);
  // A Hermitian C has a real beta, so the imaginary part that is dropped here has tainted nothing.
  return e.has_real_diagonal && i == j ? from_real(real_part(result)) : result;
}
#endif

#define DEFINE_SIMD_EPILOGUE(width)                                                         \
  SIMD_EPILOGUE(width) {                                                                    \
    return e.alpha * JOIN(JOIN(convert_, OUTPUT_REAL), width)(accumulators) + e.beta * old; \
  }
#endif
