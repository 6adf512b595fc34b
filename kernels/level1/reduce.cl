// A deterministic reduction. A task reduces `span` consecutive elements: each work-item accumulates
// its own, and a tree reduction in local memory combines those. If the vector has several `spans`,
// one work-group then reduces their partial results in the same way.
//
// Needs: load_store.cl, partials.cl, and an operator (sum.cl or search.cl) that defines REDUCTION,
// `Partial`, IDENTITY, `accumulate_tile`, `accumulate_block`, `combine` and `store_result`.
// Supplies: the kernel that REDUCTION names.

INLINE Partial accumulate_span(int kind, Vector x, Vector y, index start, index end) {
  Partial partial = IDENTITY;
  const bool vectorized = is_vectorizable(x, start) && is_vectorizable(y, start);
  while (has_whole_tiles(BLOCK_TILES, start, end, vectorized)) {
    partial = accumulate_block(partial, kind, x, y, start);
    start += BLOCK_TILES * VEC512_LEN;
  }
  DO_NOT_UNROLL for (index first = start; first < end; first += GROUP_SIZE * VEC512_LEN) {
    partial = accumulate_tile(partial, kind, x, y, tile_at(first, end, GROUP_SIZE, vectorized));
  }
  return partial;
}

// Leaves the combination of all work-items' results in `tree[0]`, for work-item 0.
INLINE void reduce_group(Partial partial, local Partial *tree) {
  tree[ITEM] = partial;
  for (int stride = GROUP_SIZE / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ITEM < stride) tree[ITEM] = combine(tree[ITEM], tree[ITEM + stride]);
  }
}

KERNEL REDUCTION(const index tasks, const long4 reduction, VECTOR(x), VECTOR(y), VECTOR(result),
                 PARTIALS) {
  local Partial tree[GROUP_SIZE];
  DECLARE_HANDOVER;
  const Vector x = VECTOR_OF(x), y = VECTOR_OF(y);
  const int kind = reduction.s0, spans = reduction.s2;
  const index span = reduction.s1;
  global Partial *partials = SCRATCH_OF(Partial, partials);

  FOR_EACH_ADJACENT_TASK(task) {
    // This barrier ends the previous task. At the loop's end it would crash PoCL 3.1's compiler.
    barrier(CLK_LOCAL_MEM_FENCE);
    const index start = task * span, end = ONLY_COMBINES ? start : min(start + span, x.length);
    reduce_group(accumulate_span(kind, x, y, start, end), tree);
    if (ITEM == 0 && spans == 1) store_result(tree[0], kind, MEMORY_OF(result), result_view.s0);
    if (!ONLY_COMBINES && ITEM == 0 && spans > 1) partials[task] = tree[0];

    const int parts = COMBINES(0, spans) ? spans : 0;
    if (MAY_SKIP_BARRIERS && parts == 0) continue;
    Partial partial = IDENTITY;
    _Pragma("unroll 4") for (int i = ITEM; i < parts; i += GROUP_SIZE) {
      partial = combine(partial, partials[i]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);  // The first reduction has finished with `tree`.
    reduce_group(partial, tree);
    if (ITEM == 0 && parts > 0) store_result(tree[0], kind, MEMORY_OF(result), result_view.s0);
  }
}
