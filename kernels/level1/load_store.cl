// Coalesced loads and stores of a BLAS vector, one tile at a time. A logical warp, which is any
// power of two of work-items up to the whole group, takes a tile of `warp_size * VEC512_LEN`
// elements. The arrangement is striped: by 128-bit vectors where those are aligned, and otherwise
// by elements.
//
// Needs: vec512.cl and common/prefetch.cl.
// Supplies: `Tile`, `tile_at` and `is_vectorizable`; `load_fragment`, `load_values` and
// `store_fragment`; `position_of` and `is_in_bounds` for the elements of a fragment; and for a CPU,
// `has_whole_tiles`, `whole_tile_at` and FOR_EACH_TILE_OF_BLOCK.

typedef struct {
  index first;
  int count;  // Only the last tile of a BLAS vector can be partial.
  int warp_size, lane;
  bool vectorized;
} Tile;

// Whether x allows vector accesses from element `first` on. A group of one work-item runs on a CPU,
// which needs no coalescing and loads vectors from any address.
INLINE bool is_vectorizable(Vector x, index first) {
  return x.stride == 1 && (GROUP_SIZE == 1 || is_aligned(x.data + first));
}

INLINE Tile tile_at(index first, index end, int warp_size, bool may_vectorize) {
  const int count = min(end - first, (index)warp_size * VEC512_LEN);
  const Tile tile = {first, count, warp_size, ITEM & (warp_size - 1),
                     may_vectorize && count == warp_size * VEC512_LEN};
  return tile;
}

// A CPU takes whole tiles in a loop of their own, where the compiler knows that they are whole. In
// one loop with partial tiles, it would take every vector apart into its elements.
INLINE bool has_whole_tiles(int count, index first, index end, bool may_vectorize) {
  return GROUP_SIZE == 1 && may_vectorize && first + count * VEC512_LEN <= end;
}

// It reduces across a vector's lanes only once for each block of so many tiles.
#define BLOCK_TILES 16
#define FOR_EACH_TILE_OF_BLOCK(at, first) \
  DO_NOT_UNROLL for (index at = first; at < first + BLOCK_TILES * VEC512_LEN; at += VEC512_LEN)

INLINE Tile whole_tile_at(index first) { return tile_at(first, first + VEC512_LEN, 1, true); }

// The index in the BLAS vector of element `e` of this work-item's fragment. It grows with `e`.
INLINE index position_of(Tile tile, int e) {
  const int by_vectors =
      (e / VEC128_LEN * tile.warp_size + tile.lane) * VEC128_LEN + e % VEC128_LEN;
  return tile.first + (tile.vectorized ? by_vectors : e * tile.warp_size + tile.lane);
}

// Whether element `e` of this work-item's fragment exists. A vectorized tile is always full.
INLINE bool is_in_bounds(Tile tile, int e) {
  return e * tile.warp_size < tile.count - tile.lane;
}

INLINE Fragment zero_fragment(void) {
  Fragment fragment;
  UNROLL for (int v = 0; v < VEC512_LEN / VEC128_LEN; v++) fragment.vec128s[v] = 0;
  return fragment;
}

// Elements that are out of bounds are zero.
INLINE Fragment load_fragment(Vector x, Tile tile) {
  Fragment fragment = zero_fragment();
  if (tile.vectorized && GROUP_SIZE == 1) {
    prefetch_ahead(x.data + tile.first, 256);
    fragment.all = *(global const unaligned_stored_vec512 *)(x.data + tile.first);
  } else if (GROUP_SIZE == 1 && tile.count == VEC512_LEN) {
    global const element *from = x.data + tile.first * x.stride;
    UNROLL for (int e = 0; e < VEC512_LEN; e++, from += x.stride) fragment.elements[e] = *from;
  } else if (GROUP_SIZE == 1) {
    // A loop is quicker to compile than a branch for each element, but needs a copy in memory.
    Fragment partial = fragment;
    DO_NOT_UNROLL for (int e = 0; e < tile.count; e++) {
      partial.elements[e] = x.data[(tile.first + e) * x.stride];
    }
    fragment.all = partial.all;
  } else if (tile.vectorized) {
    global const bits128 *from = (global const bits128 *)(x.data + tile.first) + tile.lane;
    UNROLL for (int v = 0; v < VEC512_LEN / VEC128_LEN; v++) {
      fragment.vec128s[v] = from[v * tile.warp_size];
    }
  } else {
    global const element *from = x.data + (tile.first + tile.lane) * x.stride;
    UNROLL for (int e = 0; e < VEC512_LEN; e++, from += tile.warp_size * x.stride) {
#if IS_COMPLEX && defined(cl_intel_subgroups)
      // Without this exit, Intel's compiler spills on Xe-LP.
      if (!is_in_bounds(tile, e)) break;
#endif
      if (is_in_bounds(tile, e)) fragment.elements[e] = *from;
    }
  }
  return fragment;
}

INLINE void store_fragment(Vector x, Tile tile, Fragment fragment) {
  if (tile.vectorized && GROUP_SIZE == 1) {
    *(global unaligned_stored_vec512 *)(x.data + tile.first) = fragment.all;
  } else if (GROUP_SIZE == 1) {
    DO_NOT_UNROLL for (int e = 0; e < tile.count; e++) {
      x.data[(tile.first + e) * x.stride] = fragment.elements[e];
    }
  } else if (tile.vectorized) {
    global bits128 *to = (global bits128 *)(x.data + tile.first) + tile.lane;
    UNROLL for (int v = 0; v < VEC512_LEN / VEC128_LEN; v++) {
      to[v * tile.warp_size] = fragment.vec128s[v];
    }
  } else {
    global element *to = x.data + (tile.first + tile.lane) * x.stride;
    UNROLL for (int e = 0; e < VEC512_LEN; e++, to += tile.warp_size * x.stride) {
      if (is_in_bounds(tile, e)) *to = fragment.elements[e];
    }
  }
}

// Converts a fragment that was loaded from `x`.
INLINE vec512 values_of(Vector x, Fragment fragment) {
  return x.conjugated ? vec_conjugate(widen_fragment(fragment)) : widen_fragment(fragment);
}

INLINE vec512 load_values(Vector x, Tile tile) {
  return values_of(x, load_fragment(x, tile));
}
