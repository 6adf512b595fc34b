// Coalesced loads from a dense matrix on a GPU. A logical warp reads `warp_size * VEC128_LEN`
// consecutive elements at a time: as one 128-bit vector for each lane if those are aligned, and
// otherwise striped by elements.
//
// Needs: level1/vec128.cl and IN_FLIGHT.
// Supplies: `loads_in_flight`, `Vec128`, `offset_of` and `are_whole_vectors`.

// The vectors that a work-item loads before it uses the first. Unaligned halves take twice the
// registers.
INLINE int loads_in_flight(bool vectorized) {
  return INPUT_IS_16_BIT && !vectorized ? IN_FLIGHT / 2 : IN_FLIGHT;
}

typedef union {
  bits128 bits;
  element elements[VEC128_LEN];
} Vec128;

// The offset, among the logical warp's elements, of element `e` of this lane's vector.
INLINE int offset_of(int e, int warp_size, bool vectorized) {
  const int lane = ITEM & (warp_size - 1);
  return vectorized ? lane * VEC128_LEN + e : e * warp_size + lane;
}

// Whether rows or columns of `length` elements, `ld` apart, consist of whole, aligned vectors.
INLINE bool are_whole_vectors(global const element *first, index length, index ld) {
  return is_aligned(first) && ((length | ld) & (VEC128_LEN - 1)) == 0;
}
