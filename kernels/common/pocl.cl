// Under -cl-std=CL2.0, PoCL 3.1 declares no vector load or store, although its library has them
// all. These are the ones that the kernels use.
//
// Needs: nothing.
// Supplies: declarations of built-in functions, on such a PoCL only.

#if __OPENCL_C_VERSION__ == 200 && defined(POCL_DEVICE_ADDRESS_BITS)
#define BUILT_IN __attribute__((overloadable))

#define DECLARE_WIDTH(type, width, space)                           \
  BUILT_IN type##width vload##width(size_t, space const type *);    \
  BUILT_IN void vstore##width(type##width, size_t, space type *);
#define DECLARE_WIDTHS(type, space)                           \
  DECLARE_WIDTH(type, 2, space) DECLARE_WIDTH(type, 4, space) \
  DECLARE_WIDTH(type, 8, space) DECLARE_WIDTH(type, 16, space)
#define DECLARE_HALVES(kind, width, space)                                    \
  BUILT_IN float##width vload##kind##width(size_t, space const half *);       \
  BUILT_IN void vstore##kind##width##_rte(float##width, size_t, space half *);

#if IS_DOUBLE
DECLARE_WIDTHS(double, global)
DECLARE_WIDTHS(double, local)
#else
DECLARE_WIDTHS(float, global)
DECLARE_WIDTHS(float, local)
#endif
DECLARE_WIDTHS(int, global)
DECLARE_WIDTHS(ushort, global)
DECLARE_WIDTH(char, 16, global)
DECLARE_HALVES(_half, , global)
DECLARE_HALVES(_half, 2, global)
DECLARE_HALVES(_half, 4, global)
DECLARE_HALVES(_half, 8, global)
DECLARE_HALVES(_half, 16, global)
DECLARE_HALVES(a_half, 2, global)
DECLARE_HALVES(a_half, 4, global)
DECLARE_HALVES(a_half, 16, global)
DECLARE_HALVES(_half, , private)
DECLARE_HALVES(_half, 4, private)
DECLARE_HALVES(_half, 16, private)
#endif
