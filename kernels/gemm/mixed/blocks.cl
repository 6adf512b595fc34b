// Expands GGUF's blocks of 32 weights. A block starts with its scale, in half. Then Q8_0 has a
// signed byte for each weight. Q4_0 has 16 bytes, with the first 16 weights in their low nibbles
// and the others in their high ones, each 8 more than it is.
//
// Needs: WIDTH, which is 4 or 16.
// Supplies: BLOCK_WEIGHTS, BLOCK_ELEMENTS and `floats`; and for an INPUT in blocks, `scale_of` and
// `quants_of`.

#define BLOCK_WEIGHTS 32
#define BLOCK_ELEMENTS (INPUT == Q4_0 ? 9 : INPUT == Q8_0 ? 17 : BLOCK_WEIGHTS)

typedef JOIN(float, WIDTH) floats;

#if INPUT_IS_IN_BLOCKS
// A block is aligned only as its scale is, so its bytes are loaded in pairs.
#if WIDTH == 4
#define PAIRS 2
#else
#define PAIRS 8
#endif
typedef JOIN(ushort, PAIRS) Pairs;

INLINE Pairs load_pairs(global const element *stored) {
#if GROUP_SIZE == 1
  // One unaligned load, which only Clang promises. A CPU's compiler is Clang.
  typedef Pairs __attribute__((aligned(2))) UnalignedPairs;
  return *(global const UnalignedPairs *)stored;
#else
  return JOIN(vload, PAIRS)(0, stored);
#endif
}

// A weight is exactly its quant times this.
INLINE float scale_of(global const element *block) {
  // PoCL converts a single half in software, and a vector in one instruction.
  const ushort4 copies = *block;
  const float stored = GROUP_SIZE == 1 ? FROM_F16(4, copies).x : load(block);
  return INPUT == Q4_0 && WIDTH == 16 ? stored * 0.0625f : stored;
}

// WIDTH quants of a block from `first` on, which is a multiple of that.
INLINE floats quants_of(global const element *block, int first) {
#if WIDTH == 4
  // Some GPUs convert integers slowly. So a quant stays at its place in a mantissa, under an
  // exponent that makes it count units, and the excess is subtracted.
  const int bits = INPUT == Q4_0 ? 4 : 8, low = INPUT == Q4_0 && first >= 16 ? 4 : 0;
  const Pairs pairs = load_pairs(block + 1 + (INPUT == Q4_0 ? first % 16 : first) / 2);
  const uint4 stored = {pairs.x, pairs.x, pairs.y, pairs.y}, places = {low, low + 8, low, low + 8};
  const uint4 large = (150 - places) << 23, excess = (uint4)(1 << (bits - 1)) << places;
  const uint4 quants = stored & (uint4)((1 << bits) - 1) << places;
  return as_float4(quants ^ (INPUT == Q4_0 ? large : large | excess)) - as_float4(large | excess);
#else
#if INPUT == Q4_0
  Pairs pairs = load_pairs(block + 1 + first % 16 / 2);
  // Each nibble becomes a signed byte that is 16 times as large, several in one operation.
  pairs = ((first < 16 ? pairs << (ushort)4 : pairs) & (ushort)0xf0f0) ^ (ushort)0x8080;
#else
  const Pairs pairs = load_pairs(block + 1 + first / 2);
#endif
  return convert_float16(as_char16(pairs));
#endif
}
#endif
