// mma.sync for 16-bit operands, and ldmatrix, which loads their fragments.
//
// Needs: stage_layout.cl and accumulators.cl, and an INPUT of F16, BF16 or I8X2.
// Supplies: LDMATRIX_X4 and `mma`.

#if IS_INTEGER
#define ADDEND_TYPE ".s32"
#else
#define ADDEND_TYPE ".f32"
#endif

#define LDMATRIX_X4(modifier, to, address)                                                    \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" modifier ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])                           \
               : "r"(address)                                                                 \
               : "memory")

// Adds to 8 rows of two adjacent subtiles.
INLINE void mma(real *left, real *right, uint2 a, uint4 b) {
  asm volatile("mma.sync.aligned.m16n8" MMA_DEPTH ".row.col" MMA_TYPES ADDEND_TYPE
               " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : IN_OUT(left[0]), IN_OUT(left[1]), IN_OUT(right[0]), IN_OUT(right[1])
               : "r"(b.s0), "r"(b.s1), "r"(b.s2), "r"(b.s3), "r"(a.s0), "r"(a.s1));
}
