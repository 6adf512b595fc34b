// An mbarrier is a barrier in local memory on which arriving and waiting are separate. Its phase
// flips once all its arrivals, and all the bytes that it expects from TMA, have come.
//
// Needs: CLUSTER_SIZE.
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

// Arrives in the work-group of the cluster that has this rank, if there is one.
INLINE void mbarrier_arrive_at_rank(uint mbarrier, uint rank) {
  asm volatile("{ .reg .pred exists; .reg .b32 remote; setp.lt.u32 exists, %1, %2; "
#if CLUSTER_SIZE > 1
               "@exists mapa.shared::cluster.u32 remote, %0, %1; "
               "@exists mbarrier.arrive.shared::cluster.b64 _, [remote]; }"
#else
               "@exists mbarrier.arrive.shared.b64 _, [%0]; }"
#endif
               :
               : "r"(mbarrier), "r"(rank), "n"(CLUSTER_SIZE)
               : "memory");
}

// Waits for the end of the phase with this parity. A new mbarrier has just ended an odd one.
INLINE void mbarrier_wait(uint mbarrier, uint parity) {
#ifdef BOUNDED
  asm volatile("{ .reg .pred ended, late; .reg .b64 t0, t1; mbarrier.try_wait.parity.shared.b64 ended, [%0], %1; @ended bra done; mov.u64 t0, %%globaltimer; again: "
               "mbarrier.try_wait.parity.shared.b64 ended, [%0], %1; @ended bra done; mov.u64 t1, %%globaltimer; sub.u64 t1, t1, t0; setp.gt.u64 late, t1, 1000000000; @!late bra again; trap; done: }"
#else
  asm volatile("{ .reg .pred ended; again: "
               "mbarrier.try_wait.parity.shared.b64 ended, [%0], %1; @!ended bra again; }"
#endif
               :
               : "r"(mbarrier), "r"(parity)
               : "memory");
}
