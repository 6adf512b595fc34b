// Hopper's wgmma. A warpgroup, which is four warps, multiplies 64 rows of B by up to TILE_M rows of
// A, straight from a stage. It is asynchronous: its accumulators must be left alone until its
// commit group has been waited for.
//
// Needs: stage_layout.cl, accumulators.cl and sm_90a.cl; a TILE_M of 64, 128, 192 or 256, and a
// warp tile of TILE_M by 16. For `wgmma` itself, TILE_K is 64.
// Supplies: `wgmma` and `wgmma_from_registers` for a k-block, and `wgmma_stage` for a k-tile;
// FOR_EACH_HEIGHT; `descriptor_at`; `wgmma_fence`, `wgmma_commit_group` and WGMMA_WAIT_GROUP;
// `fence_accumulators`, `uniform_warpgroup`, `async_proxy_fence` and `async_proxy_barrier`.

// A k-tile is made of k-blocks, one instruction deep.
#define MMA_K 16
#define K_BLOCKS (TILE_K / MMA_K)

// The matrix descriptor of a k-block in a stage: its address, the leading byte offset (between
// boxes), the stride byte offset (between groups of 8 lines), and the 128-byte swizzle mode.
INLINE ulong descriptor_at(uint stage, uint offset) {
  // In a cluster, the upper bits of an address hold the work-group's rank.
  const uint address = stage % 0x40000 / 16 + offset / 16;
  const uint line_bytes = 128, leading_bytes = 64 * line_bytes, stride_bytes = 8 * line_bytes;
  return as_ulong((uint2)(address + (leading_bytes / 16 << 16), stride_bytes / 16 + (1 << 30)));
}

INLINE ulong matrix_descriptor(uint stage, Layout layout, Coord origin) {
  return descriptor_at(stage, layout.offset_in_stage + offset_of(layout, origin));
}

// The instruction lists every accumulator: for each 8 rows, a pair from both of the subtiles.
#define ACC_4(i) IN_OUT(left[i]), IN_OUT(left[i + 1]), IN_OUT(right[i]), IN_OUT(right[i + 1])
#define ACC_16(i) ACC_4(i), ACC_4(i + 2), ACC_4(i + 4), ACC_4(i + 6)
#define ACC_32(i) ACC_16(i), ACC_16(i + 8)

// Those that an instruction for so many rows names.
#define ROWS_16 "%0, %1, %2, %3, %4, %5, %6, %7"
#define ROWS_32 ROWS_16 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define ROWS_48 ROWS_32 ", %16, %17, %18, %19, %20, %21, %22, %23"
#define ROWS_64 ROWS_48 ", %24, %25, %26, %27, %28, %29, %30, %31"
#define ROWS_80 ROWS_64 ", %32, %33, %34, %35, %36, %37, %38, %39"
#define ROWS_96 ROWS_80 ", %40, %41, %42, %43, %44, %45, %46, %47"
#define ROWS_112 ROWS_96 ", %48, %49, %50, %51, %52, %53, %54, %55"
#define ROWS_128 ROWS_112 ", %56, %57, %58, %59, %60, %61, %62, %63"
#define ROWS_144 ROWS_128 ", %64, %65, %66, %67, %68, %69, %70, %71"
#define ROWS_160 ROWS_144 ", %72, %73, %74, %75, %76, %77, %78, %79"
#define ROWS_176 ROWS_160 ", %80, %81, %82, %83, %84, %85, %86, %87"
#define ROWS_192 ROWS_176 ", %88, %89, %90, %91, %92, %93, %94, %95"
#define ROWS_208 ROWS_192 ", %96, %97, %98, %99, %100, %101, %102, %103"
#define ROWS_224 ROWS_208 ", %104, %105, %106, %107, %108, %109, %110, %111"
#define ROWS_240 ROWS_224 ", %112, %113, %114, %115, %116, %117, %118, %119"
#define ROWS_256 ROWS_240 ", %120, %121, %122, %123, %124, %125, %126, %127"

// WGMMA gives one of the two forms below its rows, their accumulators, and its five other operands.
#if TILE_M == 64
#define ACC_OPERANDS ACC_32(0)
#define WGMMA(form, rows) form(rows, JOIN(ROWS_, rows), "%32", "%33", "%34", "%35", "%36")
#define FOR_EACH_HEIGHT(action) action(32) action(48) action(64)
#elif TILE_M == 128
#define ACC_OPERANDS ACC_32(0), ACC_32(16)
#define WGMMA(form, rows) form(rows, JOIN(ROWS_, rows), "%64", "%65", "%66", "%67", "%68")
#define FOR_EACH_HEIGHT(action) action(80) action(96) action(112) action(128)
#elif TILE_M == 192
#define ACC_OPERANDS ACC_32(0), ACC_32(16), ACC_32(32)
#define WGMMA(form, rows) form(rows, JOIN(ROWS_, rows), "%96", "%97", "%98", "%99", "%100")
#define FOR_EACH_HEIGHT(action) action(144) action(160) action(176) action(192)
#else
#define ACC_OPERANDS ACC_32(0), ACC_32(16), ACC_32(32), ACC_32(48)
#define WGMMA(form, rows) form(rows, JOIN(ROWS_, rows), "%128", "%129", "%130", "%131", "%132")
#define FOR_EACH_HEIGHT(action) action(208) action(224) action(240) action(256)
#endif

#define INSTRUCTION(n, accumulators, scale_d, operands, transposes)                        \
  "{ .reg .pred adds; setp.ne.b32 adds, " scale_d ", 0; wgmma.mma_async.sync.aligned.m64n" \
  #n MMA_DEPTH MMA_TYPES " {" accumulators "}, " operands ", adds" MODIFIERS(transposes) "; }"
#define FROM_STAGES(n, accumulators, scale_d, b, a, b_transposed, a_transposed) \
  INSTRUCTION(n, accumulators, scale_d, b ", " a, b_transposed ", " a_transposed)
#define FROM_REGISTERS(n, accumulators, b0, b1, b2, b3, a) \
  INSTRUCTION(n, accumulators, "1", "{" b0 ", " b1 ", " b2 ", " b3 "}, " a, "0")

// The form for integers can neither negate nor transpose, so its operands must be k-major.
#if IS_INTEGER
#define MODIFIERS(transposes)
#else
#define MODIFIERS(transposes) ", 1, 1, " transposes
#endif

// WARP / 4. From a shuffle the assembler knows it to be the same in all lanes, and keeps what comes
// of it in the uniform registers that wgmma reads.
INLINE uint uniform_warpgroup(void) { return shuffle_from(0, WARP / 4); }

// Issues one k-block of the product of A in `a_stage` and the warpgroup's rows of B in `b_stage`.
// `height`, the rows of A, is a constant that FOR_EACH_HEIGHT lists. `adds` is PTX's scale-d:
// without it, the product overwrites the accumulators.
INLINE void wgmma(Accumulators *acc, int height, bool adds, uint a_stage, uint b_stage,
                  uint warpgroup, int k_block) {
  const ulong a = matrix_descriptor(a_stage, a_layout(), coord(0, k_block * MMA_K));
  const ulong b = matrix_descriptor(b_stage, b_layout(), coord(warpgroup * 64, k_block * MMA_K));
  real *left = acc->at[0][0], *right = acc->at[0][1];
#define ISSUE(rows)                                                                         \
  if (height == rows) {                                                                     \
    asm volatile(SM_90A WGMMA(FROM_STAGES, rows)                                            \
                 : ACC_OPERANDS                                                             \
                 : "r"((int)adds), "l"(b), "l"(a), "n"(!B_IS_K_MAJOR), "n"(!A_IS_K_MAJOR)   \
                 : "memory");                                                               \
  }
  FOR_EACH_HEIGHT(ISSUE)
}

// Adds the product of a k-major A and a fragment of B, which must be left alone as the accumulators
// are.
INLINE void wgmma_from_registers(Accumulators *acc, ulong a, uint4 b) {
  real *left = acc->at[0][0], *right = acc->at[0][1];
  asm volatile(SM_90A WGMMA(FROM_REGISTERS, TILE_M)
               : ACC_OPERANDS
               : "r"(b.x), "r"(b.y), "r"(b.z), "r"(b.w), "l"(a)
               : "memory");
}

// Keeps the compiler from moving any use of the accumulators across this point, as CUTLASS's
// warpgroup_fence_operand does.
INLINE void fence_accumulators(Accumulators *acc) {
  FOR_EACH_ACCUMULATOR(s, i) asm volatile("" : IN_OUT(acc->at[0][s][i]) : : "memory");
}

// Comes before the first wgmma of a commit group.
INLINE void wgmma_fence(void) { asm volatile(SM_90A "wgmma.fence.sync.aligned;" : : : "memory"); }

INLINE void wgmma_commit_group(void) {
  asm volatile(SM_90A "wgmma.commit_group.sync.aligned;" : : : "memory");
}

// Waits until at most `pending` of the latest commit groups are in flight.
#define WGMMA_WAIT_GROUP(pending) \
  asm volatile(SM_90A "wgmma.wait_group.sync.aligned %0;" : : "n"(pending) : "memory")

// Issues a whole stage as one commit group.
INLINE void wgmma_stage(Accumulators *acc, int height, uint stage, uint warpgroup) {
  wgmma_fence();
  UNROLL for (int k_block = 0; k_block < K_BLOCKS; k_block++) {
    wgmma(acc, height, true, stage, stage, warpgroup, k_block);
  }
  wgmma_commit_group();
}

// Orders a work-item's writes to local memory before what wgmma and TMA, which go through the async
// proxy, read later.
INLINE void async_proxy_fence(void) {
  asm volatile("fence.proxy.async.shared::cta;" : : : "memory");
}

INLINE void async_proxy_barrier(void) {
  async_proxy_fence();
  barrier(CLK_LOCAL_MEM_FENCE);
}
