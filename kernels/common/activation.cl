// The activations. Each is x S(x) for a sigmoid S with S(-x) = 1 - S(x), and is computed as
//
//     max(x, 0) - t S(-t),  where t = |x|
//
// This form cannot overflow, keeps the small results for negative x accurate, and passes NaN on.
//
// Needs: optionally ACTIVATION, which is one of those below.
// Supplies: `activate`, and DEFINE_ACTIVATION for its form on vectors.

#define RELU 1
#define GELU 2
#define GELU_TANH 3
#define SILU 4

// From here on S(-t) is 0 in fp32.
#define LARGEST_T 128.0f

// log2 of the normal distribution's tail, as a minimax fit. The tail comes out within 4e-8, in far
// fewer instructions than `erfc` takes.
#define LOG2_NORMAL_TAIL(t)                                                                      \
  ((((((((-1.23946404e-6f * t + 2.1371663e-5f) * t - 1.07371401e-4f) * t - 3.07964423e-4f) * t + \
       7.25828437e-3f) * t - 5.26093803e-2f) * t - 0.459178567f) * t - 1.15110767f) * t - 1.0f)

// log2 of S(-t) / S(t). The constants for tanh are 2 sqrt(2 / pi) log2(e), and 0.044715 of that.
#if ACTIVATION == GELU_TANH
#define LOG2_ODDS(t) (-t * (2.30220819f + 0.102943239f * t * t))
#else
#define LOG2_ODDS(t) (-M_LOG2E_F * t)
#endif

#ifdef ACTIVATION
#ifdef __NV_CL_C_VERSION
// NVIDIA's compiler spends several instructions on subnormal numbers in each of these, which no
// activation needs. The instructions themselves are accurate to 2 ulp.
INLINE float quick_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

INLINE float quick_divide(float x, float y) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(y));
  return x * y;
}
#else
#define quick_exp2 exp2
#define quick_divide(x, y) ((x) / (y))
#endif

#define DEFINE_ACTIVATION(name, type)                                          \
  INLINE type name(type x) {                                                   \
    const type relu = x < 0 ? (type)0 : x;                                     \
    if (ACTIVATION == RELU) return relu;                                       \
    const type t = fmin(fabs(x), LARGEST_T);                                   \
    if (ACTIVATION == GELU) return relu - t * quick_exp2(LOG2_NORMAL_TAIL(t)); \
    const type odds = quick_exp2(LOG2_ODDS(t));                                \
    return relu - quick_divide(t * odds, 1 + odds);                            \
  }
#else
#define DEFINE_ACTIVATION(name, type) \
  INLINE type name(type x) { return x; }
#endif

DEFINE_ACTIVATION(activate, float)
