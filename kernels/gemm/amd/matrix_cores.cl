// AMD's WMMA and MFMA, which multiply 16 rows of A by 16 rows of B. A lane holds K_PER_LANE of k
// for row LANE % 16 of each, and the next 16 lanes hold the next part of k:
//
//   Instruction      Wavefront  K_PER_LANE
//   WMMA of gfx11    32         16, so both halves of the wavefront hold the same
//   WMMA of gfx12    32         8
//   MFMA             64         4
//
// Needs: ../matrix/operands.cl and K_PER_LANE.
// Supplies: an instruction, as ../matrix/mainloop.cl describes it.

#if SUB_GROUP_SIZE == 64
#define ENTRY amd_mfma
#define MMA_RESULTS 4
#else
#define ENTRY amd_wmma
#define MMA_RESULTS 8
#endif

#define ATTRIBUTES
#define WARP ((uint)ITEM / SUB_GROUP_SIZE)
#define LANE ((uint)ITEM % SUB_GROUP_SIZE)

#define MMA_M 16
#define MMA_N 16

typedef JOIN(REAL, MMA_RESULTS) Results;
typedef JOIN(short, K_PER_LANE) Fragment;
typedef Fragment FragmentA, FragmentB;

INLINE int result_col(int result) {
  return K_PER_LANE == MMA_K ? 2 * result + LANE / 16 : LANE / 16 * MMA_RESULTS + result;
}

// A tile keeps the order that it has in global memory, so it is stored in vectors. The padding
// avoids bank conflicts between the lanes that load a fragment.
#define ROW_PADDING 4
#define COLUMN_PADDING (K_PER_LANE == 4 ? 8 : 4)
#define TILE_SIZE(rows) \
  LARGER((rows) * (TILE_K / 2 + ROW_PADDING), TILE_K / 2 * ((rows) + COLUMN_PADDING))

INLINE int stage_offset(Operand operand, uint row, uint pair) {
  return operand.is_k_major ? row * (TILE_K / 2 + ROW_PADDING) + pair
                            : pair * (operand.rows + COLUMN_PADDING) + row;
}

INLINE Fragment load_fragment(Operand operand, local const uint *first) {
  local const uint *own = first + stage_offset(operand, LANE % 16, LANE / 16 * K_PER_LANE % 16 / 2);
  if (operand.is_k_major) {
    typedef Fragment __attribute__((aligned(SMALLER(sizeof(Fragment), 16)))) StagedFragment;
    return *(local const StagedFragment *)own;
  }
  union {
    uint pairs[K_PER_LANE / 2];
    Fragment whole;
  } loaded;
  UNROLL for (int pair = 0; pair < K_PER_LANE / 2; pair++) {
    loaded.pairs[pair] = own[stage_offset(operand, 0, pair)];
  }
  return loaded.whole;
}

INLINE FragmentA load_a(local const uint *first) { return load_fragment(A_OPERAND, first); }
INLINE FragmentB load_b(local const uint *first) { return load_fragment(B_OPERAND, first); }

#ifndef MMA_TWIN
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// Most of the instructions for int8 take half of a fragment. It does not matter which k they get,
// as long as that is the same for A and B.
INLINE Results mma(Fragment a, Fragment b, Results sums, local uint *exchange) {
#if K_PER_LANE == 16 && INPUT == I8X2
  sums = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(1, as_int4(b.lo), 1, as_int4(a.lo), sums, 0);
  return __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(1, as_int4(b.hi), 1, as_int4(a.hi), sums, 0);
#elif K_PER_LANE == 8 && INPUT == I8X2
#define WMMA_INT8 __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12
  sums = WMMA_INT8(1, as_int2(b.lo), 1, as_int2(a.lo), sums, 0);
  return WMMA_INT8(1, as_int2(b.hi), 1, as_int2(a.hi), sums, 0);
#elif INPUT == I8X2 && (defined(__gfx908__) || defined(__gfx90a__))
  sums = __builtin_amdgcn_mfma_i32_16x16x16i8(as_int(b.lo), as_int(a.lo), sums, 0, 0, 0);
  return __builtin_amdgcn_mfma_i32_16x16x16i8(as_int(b.hi), as_int(a.hi), sums, 0, 0, 0);
#elif INPUT == I8X2
  return __builtin_amdgcn_mfma_i32_16x16x32_i8(as_long(b), as_long(a), sums, 0, 0, 0);
#elif K_PER_LANE == 16 && INPUT == F16
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(as_half16(b), as_half16(a), sums);
#elif K_PER_LANE == 16
  return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(b, a, sums);
#elif K_PER_LANE == 8 && INPUT == F16
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(as_half8(b), as_half8(a), sums);
#elif K_PER_LANE == 8
  return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(b, a, sums);
#elif INPUT == F16
  return __builtin_amdgcn_mfma_f32_16x16x16f16(as_half4(b), as_half4(a), sums, 0, 0, 0);
#else
  return __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(b, a, sums, 0, 0, 0);
#endif
}

#else
// It spells the results' layout out again, so that a slip in `result_col` does not cancel.
INLINE Results mma(Fragment a, Fragment b, Results sums, local uint *exchange) {
  local const LaneFragments *lanes =
      exchange_fragments(exchange, (ushort *)&a, K_PER_LANE, (ushort *)&b, K_PER_LANE);
  DO_NOT_UNROLL for (int result = 0; result < MMA_RESULTS; result++) {
    const int i = LANE % 16, part = LANE / 16;
    const int j = K_PER_LANE == 16 ? 2 * result + part : K_PER_LANE * part + result;
    DO_NOT_UNROLL for (int k = 0; k < MMA_K; k++) {
      local const LaneFragments *holders = lanes + 16 * (K_PER_LANE == 16 ? part : k / K_PER_LANE);
      sums[result] +=
          multiply(widen(holders[i].a[k % K_PER_LANE]), widen(holders[j].b[k % K_PER_LANE]));
    }
  }
  return sums;
}
#endif
