// The vectors of a fused epilogue, as src/plan/fusion.rs describes them: scales and a bias, for the
// rows of C and for its columns. A plain product has none of this, not even the parameters.
//
// Needs: optionally FUSED; and with it ROW_SCALES, COL_SCALES, ROW_BIAS and COL_BIAS, each the type
// of its vector, or 0 if there is none.
// Supplies: the kernel parameters FUSION, which bring their own comma; IF_FUSED; and with FUSED,
// `Fusion`, FUSION_OF, `Terms`, `row_terms`, `col_terms` and TERMS_AT.

#ifdef FUSED
typedef struct UNPADDED {
  global const char *row_scales, *col_scales, *row_bias, *col_bias;
  index last_row, last_col;
} Fusion;

// `terms` holds the offset and the batch stride of each vector, in bytes.
#define FUSION                                                                               \
  global const char *row_scales, global const char *col_scales, global const char *row_bias, \
      global const char *col_bias, const long8 terms,

// A further member of a list. If an initialiser left the `Fusion` to be zeros, NVIDIA's compiler
// would keep the whole struct in memory, at a cost of microseconds for each tile.
#define IF_FUSED(member) , member

#define BYTES_OF(type) (type == F32 ? 4 : 2)

// For the block of a member's C that starts at `row`.
#define FUSION_OF(member, row, rows, cols)                                              \
  ((Fusion){row_scales + terms.s0 + (member) * terms.s1 + (row) * BYTES_OF(ROW_SCALES), \
            col_scales + terms.s2 + (member) * terms.s3,                                \
            row_bias + terms.s4 + (member) * terms.s5 + (row) * BYTES_OF(ROW_BIAS),     \
            col_bias + terms.s6 + (member) * terms.s7, (rows) - 1, (cols) - 1})

INLINE float term_at(int type, global const char *vector, index i, float absent) {
  if (type == F32) return ((global const float *)vector)[i];
  if (type == F16) return vload_half(i, (global const half *)vector);
  return type == BF16 ? FROM_BF16(, ((global const ushort *)vector)[i]) : absent;
}

// Those of one row or column of C.
typedef struct {
  float scale, bias;
} Terms;

// -0 is the one number that adds nothing, so the compiler drops a bias that is absent.
INLINE Terms row_terms(Fusion f, index i) {
  i = min(i, f.last_row);
  return (Terms){term_at(ROW_SCALES, f.row_scales, i, 1), term_at(ROW_BIAS, f.row_bias, i, -0.0f)};
}

INLINE Terms col_terms(Fusion f, index j) {
  j = min(j, f.last_col);
  return (Terms){term_at(COL_SCALES, f.col_scales, j, 1), term_at(COL_BIAS, f.col_bias, j, -0.0f)};
}

// As `term_at`, for so many elements from `i` on.
#define TERMS_AT(width, type, vector, i, absent)                                                 \
  (type == F32    ? JOIN(vload, width)(0, (global const float *)(vector) + i)                    \
   : type == F16  ? JOIN(vload_half, width)(0, (global const half *)(vector) + i)                \
   : type == BF16 ? FROM_BF16(width, JOIN(vload, width)(0, (global const ushort *)(vector) + i)) \
                  : (JOIN(float, width))(absent))
#else
#define FUSION
#define IF_FUSED(member)
#endif
