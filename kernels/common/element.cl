// How buffers store values. A kernel reads `element`s of type INPUT and writes `output`s of type
// OUTPUT. The 16-bit types are only stored, so they need no extension, and accumulate in fp32.
//
// Needs: INPUT and OUTPUT, each the accumulator's type or one of those below.
// Supplies: `widen`, `load`, WIDEN_VECTOR, LOAD_VECTOR and LOAD_ALIGNED for inputs; `output_value`,
// `load_output`, `store`, LOAD_OUTPUTS, STORE_OUTPUTS, LOAD_ALIGNED_OUTPUT and STORE_ALIGNED for
// outputs; FROM_F16, FROM_BF16 and TO_BF16. A vector's width counts reals.

#define F16 5
#define BF16 6
#define I8 8
#define I8X2 9
#define Q4_0 10
#define Q8_0 11

#define INPUT_IS_16_BIT (INPUT == F16 || INPUT == BF16 || INPUT == I8X2)
#define INPUT_IS_IN_BLOCKS (INPUT == Q4_0 || INPUT == Q8_0)
#define OUTPUT_IS_16_BIT (OUTPUT == F16 || OUTPUT == BF16)

// Between floats and their 16 bits. The width is empty for a single one.
#define FROM_F16(width, bits) JOIN(vload_half, width)(0, (private const half *)&(bits))
#define FROM_BF16(width, bits) JOIN(as_float, width)(JOIN(convert_uint, width)(bits) << 16)
#define TO_BF16(width, x) JOIN(convert_ushort, width)(ROUND_TO_BF16(JOIN(as_uint, width)(x)) >> 16)
// To the nearest, and to even. A NaN must not carry into an infinity or a zero.
#define ROUND_TO_BF16(bits) \
  ((bits & 0x7fffffffu) > 0x7f800000u ? bits | 0x400000u : bits + 0x7fffu + (bits >> 16 & 1u))

#if GROUP_SIZE == 1
// A CPU works in the host's memory, where a complex number may be aligned only as its parts are.
typedef value __attribute__((aligned(sizeof(real)))) stored_value;
#else
typedef value stored_value;
#endif

// Compilers take a kernel's pointer to be aligned to the size of its type, whatever that type says.
// So buffers are passed as pointers to this.
#if INPUT == I8
typedef char aligned_unit;
#elif INPUT_IS_16_BIT || INPUT_IS_IN_BLOCKS || OUTPUT_IS_16_BIT
typedef ushort aligned_unit;
#elif GROUP_SIZE == 1
typedef real aligned_unit;
#else
typedef value aligned_unit;
#endif

#if INPUT == F16
typedef ushort element;

INLINE value widen(element bits) { return vload_half(0, (private const half *)&bits); }
INLINE value load(global const element *from) { return vload_half(0, (global const half *)from); }
#define WIDEN_VECTOR FROM_F16
#define LOAD_VECTOR(width, from) JOIN(vload_half, width)(0, (global const half *)(from))
#define LOAD_ALIGNED(width, from) JOIN(vloada_half, width)(0, (global const half *)(from))

#elif INPUT == BF16
typedef ushort element;

INLINE value widen(element bits) { return as_float((uint)bits << 16); }
INLINE value load(global const element *from) { return widen(*from); }
#define WIDEN_VECTOR FROM_BF16
#define LOAD_VECTOR(width, from) WIDEN_VECTOR(width, JOIN(vload, width)(0, from))
#define LOAD_ALIGNED(width, from) WIDEN_VECTOR(width, *(global const JOIN(ushort, width) *)(from))

#elif INPUT == I8X2
typedef ushort element;

INLINE value widen(element bits) { return (short)bits; }
INLINE value load(global const element *from) { return widen(*from); }
#define WIDEN_VECTOR(width, bits) JOIN(convert_int, width)(JOIN(as_short, width)(bits))
#define LOAD_VECTOR(width, from) WIDEN_VECTOR(width, JOIN(vload, width)(0, from))
#define LOAD_ALIGNED(width, from) WIDEN_VECTOR(width, *(global const JOIN(ushort, width) *)(from))

#elif INPUT == I8
typedef char element;

INLINE value load(global const element *from) { return *from; }
#define LOAD_VECTOR(width, from) JOIN(convert_int, width)(JOIN(vload, width)(0, from))

#elif INPUT_IS_IN_BLOCKS
// A block is a half, which is its scale, and then bytes. gemm/mixed/blocks.cl expands it.
typedef ushort element;

INLINE value load(global const element *from) { return vload_half(0, (global const half *)from); }

#elif INPUT == ACCUMULATOR
typedef stored_value element;

INLINE value widen(element stored) { return stored; }
INLINE value load(global const element *from) { return *from; }
#define WIDEN_VECTOR(width, stored) (stored)
#define LOAD_VECTOR(width, from) JOIN(vload, width)(0, (global const real *)(from))
#define LOAD_ALIGNED(width, from) (*(global const JOIN(REAL, width) *)(from))

#else
#error "no loads for this INPUT"
#endif

// What the epilogue computes in. Only integer accumulators may differ from it.
#if IS_INTEGER && (OUTPUT == F32 || OUTPUT_IS_16_BIT)
#define OUTPUT_REAL float
typedef float output_value;
#else
#define OUTPUT_REAL REAL
typedef value output_value;
#endif

#if OUTPUT == F16
typedef ushort output;

INLINE float load_output(global const output *from) {
  return vload_half(0, (global const half *)from);
}
INLINE void store(global output *to, float x) { vstore_half_rte(x, 0, (global half *)to); }
#define LOAD_OUTPUTS(width, from) JOIN(vload_half, width)(0, (global const half *)(from))
#define STORE_OUTPUTS(width, to, x) JOIN(JOIN(vstore_half, width), _rte)(x, 0, (global half *)(to))
#define LOAD_ALIGNED_OUTPUT(width, from) JOIN(vloada_half, width)(0, (global const half *)(from))
#define STORE_ALIGNED(width, to, x) JOIN(JOIN(vstorea_half, width), _rte)(x, 0, (global half *)(to))

#elif OUTPUT == BF16
typedef ushort output;

INLINE float load_output(global const output *from) { return FROM_BF16(, *from); }
INLINE void store(global output *to, float x) { *to = TO_BF16(, x); }
#define LOAD_OUTPUTS(width, from) FROM_BF16(width, JOIN(vload, width)(0, from))
#define STORE_OUTPUTS(width, to, x) JOIN(vstore, width)(TO_BF16(width, x), 0, to)
#define LOAD_ALIGNED_OUTPUT(width, from) \
  FROM_BF16(width, *(global const JOIN(ushort, width) *)(from))
#define STORE_ALIGNED(width, to, x) (*(global JOIN(ushort, width) *)(to) = TO_BF16(width, x))

#elif OUTPUT == I8
typedef char output;

INLINE void store(global output *to, int x) { *to = x; }
#define STORE_ALIGNED(width, to, x) \
  (*(global JOIN(char, width) *)(to) = JOIN(convert_char, width)(x))

#elif OUTPUT == ACCUMULATOR || OUTPUT == F32
#if OUTPUT == ACCUMULATOR
typedef stored_value output;
#else
typedef float output;
#endif

INLINE output_value load_output(global const output *from) { return *from; }
INLINE void store(global output *to, output_value x) { *to = x; }
#define LOAD_OUTPUTS(width, from) JOIN(vload, width)(0, from)
#define STORE_OUTPUTS(width, to, x) JOIN(vstore, width)(x, 0, to)
#define LOAD_ALIGNED_OUTPUT(width, from) (*(global const JOIN(OUTPUT_REAL, width) *)(from))
#define STORE_ALIGNED(width, to, x) (*(global JOIN(OUTPUT_REAL, width) *)(to) = (x))

#else
#error "no stores for this OUTPUT"
#endif
