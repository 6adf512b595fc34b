// An mbarrier is a barrier in local memory on which arriving and waiting are separate. Its phase
// flips once all its arrivals, and all the bytes that it expects from TMA, have come.
//
// Needs: nothing.
// Supplies: MBARRIER_BYTES and the functions below, which take addresses in the shared state space.

#define MBARRIER_BYTES 8

INLINE void mbarrier_init(uint mbarrier, uint arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" : : "r"(mbarrier), "r"(arrivals) : "memory");
}

INLINE void mbarrier_arrive_and_expect(uint mbarrier, uint bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
               :
               : "r"(mbarrier), "r"(bytes)
               : "memory");
}

// Arrives once this work-item's earlier cp.async have completed.
INLINE void mbarrier_arrive_after_copies(uint mbarrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" : : "r"(mbarrier) : "memory");
}

// A predicate keeps a branch out of the main loop.
INLINE void mbarrier_arrive_if(bool condition, uint mbarrier) {
  asm volatile("{ .reg .pred arrives; setp.ne.u32 arrives, %1, 0; "
               "@arrives mbarrier.arrive.shared.b64 _, [%0]; }"
               :
               : "r"(mbarrier), "r"((uint)condition)
               : "memory");
}

// Waits for the end of the phase with this parity. A new mbarrier has just ended an odd one.
INLINE void mbarrier_wait(uint mbarrier, uint parity) {
  asm volatile("{ .reg .pred ended; again: "
               "mbarrier.try_wait.parity.shared.b64 ended, [%0], %1; @!ended bra again; }"
               :
               : "r"(mbarrier), "r"(parity)
               : "memory");
}
