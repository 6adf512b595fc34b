// The epilogue of a warp's accumulators where they lie. If it is fused, the lanes load all its
// terms before the main loop, and then pass them round. Loaded one by one, each would wait for the
// L2 cache.
//
// Needs: accumulators.cl. C is real, and WARP_M a multiple of 32.
// Supplies: `WarpEpilogue`, `start_epilogue`, `RowTerms`, `terms_of_row` and `finish`; and
// `from_16_bit_pair`.

// `type` is F16 or BF16.
INLINE float2 from_16_bit_pair(int type, uint pair) {
  if (type == BF16) return as_float2((uint2)(pair << 16, pair & 0xffff0000));
  float x, y;
  asm("{ .reg .f16 x, y; mov.b32 {x, y}, %2; cvt.f32.f16 %0, x; cvt.f32.f16 %1, y; }"
      : "=f"(x), "=f"(y)
      : "r"(pair));
  return (float2)(x, y);
}

#ifdef FUSED
typedef Terms RowTerms;

// Terms as they are stored. To widen one is to wait for its load.
typedef struct {
  uint scale, bias;
} StoredTerms;

typedef struct {
  Epilogue epilogue;
  StoredTerms rows[WARP_M / 32], cols[SUBTILES];
} WarpEpilogue;

INLINE uint stored_term(int type, global const char *vector, int i) {
  if (type == F32) return ((global const uint *)vector)[i];
  return type ? ((global const ushort *)vector)[i] : 0;
}

INLINE float widen_term(int type, uint bits, float absent) {
  return type == F32 ? as_float(bits) : type ? from_16_bit_pair(type, bits).x : absent;
}

// `origin` is the warp tile's row and column.
INLINE void start_epilogue(WarpEpilogue *e, Epilogue epilogue, int2 origin) {
  const Fusion f = epilogue.fusion;
  e->epilogue = epilogue;
  UNROLL for (int n = 0; n < WARP_M / 32; n++) {
    const int i = min(origin.x + n * 32 + (int)LANE, (int)f.last_row);
    e->rows[n].scale = stored_term(ROW_SCALES, f.row_scales, i);
    e->rows[n].bias = stored_term(ROW_BIAS, f.row_bias, i);
  }
  UNROLL for (int s = 0; s < SUBTILES; s++) {
    const int j = min(origin.y + s * 8 + (int)lane_col(), (int)f.last_col);
    e->cols[s].scale = stored_term(COL_SCALES, f.col_scales, j);
    e->cols[s].bias = stored_term(COL_BIAS, f.col_bias, j);
  }
}

INLINE float term_from(int type, uint stored, uint lane, float absent) {
  return type ? as_float(shuffle_from(lane, as_int(widen_term(type, stored, absent)))) : absent;
}

// Those of this lane's accumulator `i` in any subtile. The whole warp calls it.
INLINE RowTerms terms_of_row(const WarpEpilogue *e, int i) {
  return (Terms){term_from(ROW_SCALES, e->rows[i / 8].scale, lane_row(i % 8), 1),
                 term_from(ROW_BIAS, e->rows[i / 8].bias, lane_row(i % 8), -0.0f)};
}

INLINE float finish(const WarpEpilogue *e, RowTerms row, int subtile, value sum, float old) {
  const Terms col = {widen_term(COL_SCALES, e->cols[subtile].scale, 1),
                     widen_term(COL_BIAS, e->cols[subtile].bias, -0.0f)};
  return fused_epilogue(e->epilogue, row, col, sum, old);
}

#else
typedef int RowTerms;
typedef Epilogue WarpEpilogue;

INLINE void start_epilogue(WarpEpilogue *e, Epilogue epilogue, int2 origin) { *e = epilogue; }
INLINE RowTerms terms_of_row(const WarpEpilogue *e, int i) { return 0; }

// For a real C, a plain epilogue does not depend on the place.
INLINE output_value finish(const WarpEpilogue *e, RowTerms row, int subtile, value sum,
                           output_value old) {
  return epilogue(*e, 0, 0, sum, old);
}
#endif
