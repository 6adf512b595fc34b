// Intel's DPAS, as cl_intel_subgroup_matrix_multiply_accumulate defines it. A sub-group multiplies
// one row of A in each lane by 8 rows of B, whose 16 of k are dealt out to the lanes.
//
// Needs: ../matrix/operands.cl.
// Supplies: an instruction, as ../matrix/mainloop.cl describes it.

#define ENTRY intel_dpas

#define MMA_M SUB_GROUP_SIZE
#define MMA_N 8
#define MMA_RESULTS 8

typedef JOIN(REAL, 8) Results;
typedef int8 FragmentA;
#if SUB_GROUP_SIZE == 8
typedef int8 FragmentB;
#else
typedef short8 FragmentB;
#endif

INLINE int result_col(int result) { return result; }

#define TILE_SIZE(rows) ((rows) * TILE_K / 2)
#define MMA_PAIRS (MMA_K / 2)

// Each fragment lies whole and in the order of its registers, so one block read loads it.
INLINE int stage_offset(Operand operand, uint row, uint pair) {
  const int earlier_k = pair / MMA_PAIRS * (operand.rows * MMA_PAIRS);
  if (!operand.is_a) return earlier_k + row * MMA_PAIRS + pair % MMA_PAIRS;
  return earlier_k + (row / MMA_M * MMA_PAIRS + pair % MMA_PAIRS) * MMA_M + row % MMA_M;
}

#ifndef MMA_TWIN
#define ATTRIBUTES __attribute__((intel_reqd_sub_group_size(SUB_GROUP_SIZE)))
#define WARP get_sub_group_id()
#define LANE get_sub_group_local_id()

#define block_read_uint8 intel_sub_group_block_read8
#define block_read_ushort8 intel_sub_group_block_read_us8

INLINE Results mma(FragmentA a, FragmentB b, Results sums, local uint *exchange) {
#if INPUT == F16
  return intel_sub_group_f16_f16_matrix_mad_k16(b, a, sums);
#elif INPUT == I8X2
  return intel_sub_group_i8_i8_matrix_mad_k32(b, a, sums);
#else
  return intel_sub_group_bf16_bf16_matrix_mad_k16(b, a, sums);
#endif
}

#else
#define ATTRIBUTES
#define WARP ((uint)ITEM / SUB_GROUP_SIZE)
#define LANE ((uint)ITEM % SUB_GROUP_SIZE)

#define BLOCK_READ(type)                                                     \
  INLINE type##8 block_read_##type##8(local const type *from) {              \
    type##8 loaded;                                                          \
    for (int i = 0; i < 8; i++) loaded[i] = from[i * SUB_GROUP_SIZE + LANE]; \
    return loaded;                                                           \
  }
BLOCK_READ(uint)
BLOCK_READ(ushort)

INLINE Results mma(FragmentA a, FragmentB b, Results sums, local uint *exchange) {
  const int k_per_lane = MMA_K / SUB_GROUP_SIZE;
  local const LaneFragments *lanes =
      exchange_fragments(exchange, (ushort *)&a, MMA_K, (ushort *)&b, MMA_N * k_per_lane);
  DO_NOT_UNROLL for (int j = 0; j < MMA_N; j++) {
    DO_NOT_UNROLL for (int k = 0; k < MMA_K; k++) {
      const ushort of_b = lanes[k / k_per_lane].b[j * k_per_lane + k % k_per_lane];
      sums[j] += multiply(widen(lanes[LANE].a[k]), widen(of_b));
    }
  }
  return sums;
}
#endif

INLINE FragmentA load_a(local const uint *first) { return as_int8(block_read_uint8(first)); }

INLINE FragmentB load_b(local const uint *first) {
#if SUB_GROUP_SIZE == 8
  return as_int8(block_read_uint8(first));
#else
  return as_short8(block_read_ushort8((local const ushort *)first));
#endif
}
