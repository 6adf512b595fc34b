// Arithmetic on 512-bit (64-byte) vectors of values. One fills a CPU's widest SIMD register, and
// gives a GPU's work-item enough loads in flight to saturate the memory bandwidth.
//
// Needs: vec128.cl.
// Supplies: `vec512`, of VEC512_LEN values, with its products and horizontal sums; `Fragment`,
// which holds the same elements as they are stored, and the conversions between the two.

#if IS_DOUBLE
#define VEC512_REALS 8
#else
#define VEC512_REALS 16
#endif
#define VEC512_LEN (VEC512_REALS / PARTS)

typedef JOIN(REAL, VEC512_REALS) vec512;

// Components are accessed through this union, not by swizzles. Both compile to the same code, but
// in a swizzle Oclgrind loses track of what is initialised.
typedef union {
  vec512 all;
  real4 real4s[VEC512_REALS / 4];
  real reals[VEC512_REALS];
  value values[VEC512_LEN];
} Vec512Parts;

#if IS_COMPLEX
// Shuffles the two parts of every value. Index 0 selects its real part, and 1 its imaginary part.
INLINE vec512 shuffle_parts(vec512 x, int first, int second) {
  const Vec512Parts from = {x};
  Vec512Parts to = {x};
  UNROLL for (int part = 0; part < VEC512_REALS; part += 2) {
    to.reals[part] = from.reals[part + first];
    to.reals[part + 1] = from.reals[part + second];
  }
  return to.all;
}
INLINE vec512 vec_conjugate(vec512 x) {
  Vec512Parts signs = {x};
  UNROLL for (int part = 0; part < VEC512_REALS; part++) signs.reals[part] = part % 2 ? -1 : 1;
  return x * signs.all;
}
INLINE vec512 times_i(vec512 x) { return shuffle_parts(vec_conjugate(x), 1, 0); }
INLINE vec512 vec_multiply(vec512 x, vec512 y) {
  return shuffle_parts(x, 0, 0) * y + shuffle_parts(x, 1, 1) * times_i(y);
}
// As in `scale`, the zero imaginary part of a real factor must not multiply an infinite x.
INLINE vec512 vec_scale(value factor, vec512 x) {
  return factor.y == 0 ? factor.x * x : factor.x * x + factor.y * times_i(x);
}
#else
INLINE vec512 vec_conjugate(vec512 x) { return x; }
INLINE vec512 vec_multiply(vec512 x, vec512 y) { return MULTIPLY_REALS(x, y); }
INLINE vec512 vec_scale(value factor, vec512 x) { return MULTIPLY_REALS(factor, x); }
#endif

INLINE real2 sum_even_and_odd(vec512 x) {
  const Vec512Parts parts = {x};
  real4 four = parts.real4s[0];
  UNROLL for (int next = 1; next < VEC512_REALS / 4; next++) four += parts.real4s[next];
  return (real2)(four.s0 + four.s2, four.s1 + four.s3);
}

INLINE real sum_of_reals(vec512 x) {
  const real2 pair = sum_even_and_odd(x);
  return pair.x + pair.y;
}

INLINE value sum_of_values(vec512 x) {
#if IS_COMPLEX
  return sum_even_and_odd(x);
#else
  return sum_of_reals(x);
#endif
}

#if INPUT_IS_16_BIT
typedef ushort stored_real;
typedef ushort16 stored_vec512;
#else
typedef real stored_real;
typedef vec512 stored_vec512;
#endif

// A CPU accesses a vector at any address in one instruction. PoCL's `vstore16` takes four.
typedef vec512 __attribute__((aligned(sizeof(real)))) unaligned_vec512;
typedef stored_vec512 __attribute__((aligned(sizeof(stored_real)))) unaligned_stored_vec512;

// A work-item's elements of a tile, in registers but still in the buffer's type.
typedef union {
  stored_vec512 all;
  bits128 vec128s[VEC512_LEN / VEC128_LEN];
  element elements[VEC512_LEN];
} Fragment;

INLINE vec512 widen_fragment(Fragment stored) { return WIDEN_VECTOR(VEC512_REALS, stored.all); }

#if INPUT == OUTPUT && INPUT != BF16
INLINE Fragment narrow_to_fragment(vec512 x) {
  Fragment stored;
#if OUTPUT == F16
  vstore_half16_rte(x, 0, (private half *)&stored);
#else
  stored.all = x;
#endif
  return stored;
}
#endif
