// A work-item issues several loads before it uses the first, to hide their latency. Without a fence
// between the two, NVIDIA's compiler saves registers by sinking each load to its use, where it
// stalls alone.
//
// Needs: nothing.
// Supplies: `scheduling_fence`.

INLINE void scheduling_fence(void) { mem_fence(CLK_LOCAL_MEM_FENCE); }
