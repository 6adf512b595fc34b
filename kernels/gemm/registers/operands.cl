// A GEMM kernel without local memory is made of this file, a thread layout, fragments.cl,
// ../store_columns.cl and mainloop.cl, in this order. It loads fragments of A and B from global
// memory straight into registers, and leaves their reuse to the cache.
//
// An operand's rows are loaded in blocks. A block is shared by LANES work-items, which take its
// rows in turn.
//
// Needs: TILE_K, which is also the width of a vector; and IS_ALIGNED, if A and B consist of aligned
// vectors.
// Supplies: `Operand` and `load_vector`.

// Every field is a constant.
typedef struct UNPADDED {
  bool is_a, is_k_major;
  int blocks;      // Of each work-item.
  int block_rows;  // Those that one work-item loads.
} Operand;

INLINE void load_vector(value *to, global const element *from) {
#if IS_ALIGNED
  const JOIN(REAL, VECTOR_REALS) loaded = LOAD_ALIGNED(VECTOR_REALS, from);
#else
  const JOIN(REAL, VECTOR_REALS) loaded = LOAD_VECTOR(VECTOR_REALS, from);
#endif
#if TILE_K == 4
  to[0] = loaded.lo.lo, to[1] = loaded.lo.hi, to[2] = loaded.hi.lo, to[3] = loaded.hi.hi;
#else
  to[0] = loaded.lo, to[1] = loaded.hi;
#endif
}
