// Sixty-four bytes of values, as one vector. That fills a CPU's widest register, and gives a GPU's
// work-item enough loads in flight to keep memory busy.

#if IS_DOUBLE
#define PACK_REALS 8
#else
#define PACK_REALS 16
#endif
#define PACK (PACK_REALS / PARTS)
#define LOAD_LANES JOIN(vload, PACK_REALS)
#define STORE_LANES JOIN(vstore, PACK_REALS)

typedef JOIN(REAL, PACK_REALS) pack;

#if IS_COMPLEX
INLINE pack pack_conjugate(pack x) {
  x.odd = -x.odd;
  return x;
}
INLINE pack pack_multiply(pack x, pack y) {
  pack product = 0;
  product.even = x.even * y.even - x.odd * y.odd;
  product.odd = x.even * y.odd + x.odd * y.even;
  return product;
}
// As `scale`, it keeps a real factor's zero imaginary part away from an infinite x.
INLINE pack pack_scale(value factor, pack x) {
  pack factors = factor.x;
  factors.odd = factor.y;
  return factor.y == 0 ? factor.x * x : pack_multiply(factors, x);
}
#else
INLINE pack pack_conjugate(pack x) { return x; }
INLINE pack pack_multiply(pack x, pack y) { return x * y; }
INLINE pack pack_scale(value factor, pack x) { return factor * x; }
#endif

// The sums of the even and of the odd reals.
INLINE real2 fold_to_pair(pack x) {
#if IS_DOUBLE
  const real4 four = x.lo + x.hi;
#else
  const real4 four = (x.lo + x.hi).lo + (x.lo + x.hi).hi;
#endif
  return four.lo + four.hi;
}

INLINE real sum_of_reals(pack x) {
  const real2 pair = fold_to_pair(x);
  return pair.x + pair.y;
}

INLINE value sum_of_values(pack x) {
#if IS_COMPLEX
  return fold_to_pair(x);
#else
  return sum_of_reals(x);
#endif
}

#if IS_HALF
typedef ushort stored_real;
typedef ushort16 stored_pack;
#else
typedef real stored_real;
typedef pack stored_pack;
#endif

// A pack as a buffer holds it.
typedef union {
  stored_pack all;
  uint4 chunks[PACK / CHUNK];
  element lanes[PACK];
} Stored;

INLINE pack widen_pack(Stored stored) {
#if IS_HALF
  return vload_half16(0, (const half *)&stored);
#else
  return stored.all;
#endif
}

INLINE Stored narrow_pack(pack x) {
  Stored stored;
#if IS_HALF
  vstore_half16_rte(x, 0, (half *)&stored);
#else
  stored.all = x;
#endif
  return stored;
}
