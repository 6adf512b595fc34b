// Who combines the partial results that several tasks have left in scratch. With a hand-over it is
// the last of them to arrive. Otherwise it is a task of a second launch of the same kernel, in
// which ONLY_COMBINES is true. Both give the same bits.
//
// Needs: common/handover.cl.
// Supplies: the kernel parameters PARTIALS, ONLY_COMBINES, COMBINES with its DECLARE_HANDOVER, and
// MAY_SKIP_BARRIERS.

#define PARTIALS SCRATCH(partials), COUNTERS, const int is_second_launch

// PoCL 3.1 miscompiles branches around barriers. So there a work-group that does not combine goes
// through the same steps, with nothing to do.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define MAY_SKIP_BARRIERS false
#else
#define MAY_SKIP_BARRIERS true
#endif

// COMBINES tells whether this work-group makes result `number` from its `parts`, if it has several.
// All work-items ask that, after they have written their own part.
#ifdef HANDOVER
INLINE bool combines(global uint *counter, uint parts, local uint *answer) {
  if (MAY_SKIP_BARRIERS && parts == 1) return false;
  return is_last_to_arrive(counter, parts, answer) && parts > 1;
}

#define DECLARE_HANDOVER local uint handover_answer
#define ONLY_COMBINES false
#define COMBINES(number, parts) combines(counters + (number), parts, &handover_answer)
#else
#define DECLARE_HANDOVER
#define ONLY_COMBINES is_second_launch
#define COMBINES(number, parts) is_second_launch
#endif
