// Reduces vectors to one result, in an order that is the same on every run. A task tallies `span`
// consecutive elements. If there are several tasks they leave their tallies in scratch, and a
// second launch, of one task, merges those.
//
// The file before this one says what is reduced. It defines the kernel's name as REDUCTION, a
// `Tally`, EMPTY_TALLY, `tally_share`, `merge` and `report`.

KERNEL REDUCTION(const index tasks, const index kind, const index span, VECTOR(x), VECTOR(y),
                 VECTOR(result), SCRATCH(partials), const index partials_to_merge) {
  local Tally tallies[GROUP_SIZE];
  const Vector x = VECTOR_OF(x), y = VECTOR_OF(y);
  global Tally *partials = SCRATCH_OF(Tally, partials);

  FOR_EACH_TASK(task) {
    // This ends the task before. At the loop's end it would crash the compiler of PoCL 3.1.
    barrier(CLK_LOCAL_MEM_FENCE);
    Tally tally = EMPTY_TALLY;
    _Pragma("unroll 4") for (int partial = ITEM; partial < partials_to_merge;
                             partial += GROUP_SIZE) {
      tally = merge(tally, partials[partial]);
    }

    const index start = task * span, end = min(start + span, x.length);
    const bool by_chunks = has_chunks(x, start) && has_chunks(y, start);
    DO_NOT_UNROLL for (index first = start; first < end; first += GROUP_SIZE * PACK) {
      tally = tally_share(tally, kind, x, y, share_of(first, end, GROUP_SIZE, by_chunks));
    }

    tallies[ITEM] = tally;
    for (int gap = GROUP_SIZE / 2; gap > 0; gap /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (ITEM < gap) tallies[ITEM] = merge(tallies[ITEM], tallies[ITEM + gap]);
    }
    if (ITEM == 0 && tasks == 1) report(tallies[0], kind, MEMORY_OF(result), result_view.s0);
    if (ITEM == 0 && tasks > 1) partials[task] = tallies[0];
  }
}
