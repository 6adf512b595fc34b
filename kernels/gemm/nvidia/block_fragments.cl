// Expands weights in GGUF's blocks, as ../mixed/blocks.cl describes them, from local memory into
// the fragments of a matrix instruction's first operand. Each is rounded once, to the INPUT type.
//
// Needs: accumulators.cl, and BLOCKS, which is Q4_0 or Q8_0.
// Supplies: BLOCK_WEIGHTS, BLOCK_BYTES and `expand_block`.

#define BLOCK_WEIGHTS 32
#define BLOCK_BYTES (BLOCKS == Q4_0 ? 18 : 34)
// How much more than a quant its unsigned form is.
#define EXCESS (BLOCKS == Q4_0 ? 8 : 128)

// The stored bytes of weights `8 * quarter + 2 * (LANE % 4)` and the next.
INLINE uint byte_pair(local const ushort *block, int quarter) {
  return block[1 + 4 * (BLOCKS == Q4_0 ? quarter % 2 : quarter) + LANE % 4];
}

// Each hexadecimal digit of `order` picks a byte of the result: 0 to 3 from x, and 4 to 7 from y.
INLINE uint permute_bytes(uint x, uint y, uint order) {
  asm("prmt.b32 %0, %0, %1, %2;" : "+r"(x) : "r"(y), "r"(order));
  return x;
}

// A conversion from integers is slow. So a quant is put where the mantissa of a large number counts
// units, and that number is subtracted.
#if INPUT == F16
INLINE uint weight_pair(local const ushort *block, int quarter) {
  // The large numbers are 1024, and 64 for the high nibbles.
  const int place = BLOCKS == Q4_0 ? quarter / 2 * 4 : 0;
  const uint large = 0x10001 * (0x6400 - 0x400 * place), excess = 0x10001 * EXCESS << place;
  const uint mask = BLOCKS == Q4_0 ? 0xf000f << place : 0xff00ff;
  uint pair = permute_bytes(byte_pair(block, quarter), 0, 0x4140);
  // The first instruction is (pair & mask) ^ bits.
  asm("{ .reg .b32 scales; lop3.b32 %0, %0, %1, %2, 0x6a; sub.rn.f16x2 %0, %0, %3; "
      "mov.b32 scales, {%4, %4}; mul.rn.f16x2 %0, %0, scales; }"
      : "+r"(pair)
      : "r"(mask), "r"(BLOCKS == Q4_0 ? large : large | excess), "r"(large | excess), "h"(*block));
  return pair;
}
#else
INLINE uint weight_pair(local const ushort *block, int quarter) {
  const uint bytes = byte_pair(block, quarter);
  const uint quants = BLOCKS == Q4_0 ? bytes >> quarter / 2 * 4 & 0x0f0f : bytes ^ 0x8080;
  // With the exponent beside them, each quant takes only one more instruction.
  const uint parts = quants | 0x47000000;
  float scale;
  asm("cvt.f32.f16 %0, %1;" : "=f"(scale) : "h"(*block));
  // This has at most 24 bits, so the weights are exact in fp32.
  const float addend = -(32768 + EXCESS) * scale;
  const float low = fma(as_float(permute_bytes(parts, 0, 0x3404)), scale, addend);
  const float high = fma(as_float(permute_bytes(parts, 0, 0x3414)), scale, addend);
  uint pair;
  asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(low), "f"(high));
  return pair;
}
#endif

// A lane's share of the blocks of 16 rows, for 16 of k in each fragment. `upper` is in row
// `lane_col()`, and `lower` eight rows on.
INLINE void expand_block(uint4 *fragments, local const ushort *upper, local const ushort *lower) {
  UNROLL for (int n = 0; n < 2; n++) {
    fragments[n] = (uint4)(weight_pair(upper, 2 * n), weight_pair(lower, 2 * n),
                           weight_pair(upper, 2 * n + 1), weight_pair(lower, 2 * n + 1));
  }
}
