// The hand-over of partial results between the work-groups of one launch. Each writes its part to
// global memory and counts itself in, and the last to arrive may then read all parts. None waits
// for another, so the device need not run them at the same time.
//
// Needs: optionally HANDOVER, which is one of the two below. Without it there is no hand-over.
// Supplies: the kernel parameter COUNTERS, and with HANDOVER, `is_last_to_arrive`.

#define ATOMICS 1
#define PTX 2

// The first so many work-items take part. Only a warp-specialised kernel, in PTX, has others.
#ifndef CONSUMERS
#define CONSUMERS GROUP_SIZE
#endif

// They are zero when a launch starts, and again when it ends.
#define COUNTERS global uint *counters

#if HANDOVER == PTX
INLINE void handover_barrier(void) {
  if (CONSUMERS == GROUP_SIZE) return barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  asm volatile("bar.sync 1, %0;" : : "n"(CONSUMERS) : "memory");
}

// atom.inc wraps round to zero by itself.
INLINE bool arrive(global uint *counter, uint arrivals) {
  uint earlier;
  asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
               : "=r"(earlier)
               : "l"(counter), "r"(arrivals - 1)
               : "memory");
  return earlier == arrivals - 1;
}

#elif HANDOVER == ATOMICS
INLINE void handover_barrier(void) {
  work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_scope_device);
}

INLINE bool arrive(global uint *counter, uint arrivals) {
  global atomic_uint *count = (global atomic_uint *)counter;
  const uint earlier =
      atomic_fetch_add_explicit(count, 1u, memory_order_acq_rel, memory_scope_device);
  if (earlier != arrivals - 1) return false;
  atomic_store_explicit(count, 0u, memory_order_relaxed, memory_scope_device);
  return true;
}
#endif

#ifdef HANDOVER
// Whether this is the last of the `arrivals` work-groups that share `counter`. All of its
// work-items call this, after writing their part. A lone work-group leaves the counter alone.
INLINE bool is_last_to_arrive(global uint *counter, uint arrivals, local uint *answer) {
  handover_barrier();
  if (ITEM == 0) *answer = arrivals == 1 || arrive(counter, arrivals);
  handover_barrier();
  return *answer;
}
#endif
