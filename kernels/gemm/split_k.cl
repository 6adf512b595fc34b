// The split-K reduction. A split stores its accumulators as they lie in its registers, and one
// work-group adds up those of all splits and goes on to the epilogue. The order of the sum is
// fixed, so every run gives the same bits.
//
// With a hand-over, that work-group is the last to arrive. Many splits are added in a tree, with
// `fan_in` of them at each node. Without one, it is a task of a second launch.
//
// Needs: common/handover.cl, tile_scheduler.cl, TILE_M and TILE_N.
// Supplies: the kernel parameters SPLIT_K, and REDUCE_SPLITS.

#define SPLIT_K SCRATCH(partials), COUNTERS

// A work-item's accumulators, as vectors of four reals, and those of a whole tile.
#define ITEM_VECTORS (TILE_M * TILE_N * PARTS / CONSUMERS / 4)
#define TILE_VECTORS (ITEM_VECTORS * CONSUMERS)

// So many vectors of so many splits are loaded before the first is used, so that their latencies
// overlap. Only NVIDIA's compiler is known to find the registers for whole splits.
#if HANDOVER == PTX
#define VECTORS_IN_FLIGHT ITEM_VECTORS
#define SPLITS_IN_FLIGHT LARGER(1, SMALLER(4, (IS_DOUBLE ? 4 : 8) / ITEM_VECTORS))
#else
#define VECTORS_IN_FLIGHT (ITEM_VECTORS % 2 == 0 && !IS_DOUBLE ? 2 : 1)
#define SPLITS_IN_FLIGHT 1
#endif

// Oclgrind misjudges a vector literal, which this stands in for.
typedef union {
  real at[4];
  real4 whole;
} Partial;

INLINE void store_partials(const real *acc, global real4 *to) {
  UNROLL for (int v = 0; v < ITEM_VECTORS; v++, acc += 4) {
    // With an initialiser, Intel's compiler spills on Alchemist.
    Partial partial;
    UNROLL for (int i = 0; i < 4; i++) partial.at[i] = acc[i];
    to[v * CONSUMERS] = partial.whole;
  }
}

INLINE void add_vectors(real *acc, global const real4 *from, uint count, uint stride) {
  real4 sums[VECTORS_IN_FLIGHT];
  UNROLL for (int v = 0; v < VECTORS_IN_FLIGHT; v++) sums[v] = 0;
  DO_NOT_UNROLL for (uint done = 0; done < count; done += SPLITS_IN_FLIGHT) {
    real4 loaded[SPLITS_IN_FLIGHT][VECTORS_IN_FLIGHT];
    UNROLL for (int n = 0; n < SPLITS_IN_FLIGHT; n++, from += stride * TILE_VECTORS) {
      UNROLL for (int v = 0; v < VECTORS_IN_FLIGHT; v++) {
        loaded[n][v] = n == 0 || done + n < count ? from[v * CONSUMERS] : (real4)0;
      }
    }
    UNROLL for (int n = 0; n < SPLITS_IN_FLIGHT; n++) {
      UNROLL for (int v = 0; v < VECTORS_IN_FLIGHT; v++) sums[v] += loaded[n][v];
    }
  }
  UNROLL for (int v = 0; v < VECTORS_IN_FLIGHT; v++, acc += 4) {
    acc[0] = sums[v].x, acc[1] = sums[v].y, acc[2] = sums[v].z, acc[3] = sums[v].w;
  }
}

// Sets the accumulators to the sum of `count` splits, which are `stride` splits apart.
INLINE void add_partials(real *acc, global const real4 *from, uint count, uint stride) {
  UNROLL for (int v = 0; v < ITEM_VECTORS; v += VECTORS_IN_FLIGHT) {
    add_vectors(acc + 4 * v, from + v * CONSUMERS, count, stride);
  }
}

#ifdef HANDOVER
INLINE bool reduce_splits(real *acc, Task task, uint splits, uint fan_in, global real4 *partials,
                          COUNTERS, local uint *answer) {
  bool is_last = true;
  // A node's sum takes the slot of its first member, and its counter that of the second.
  DO_NOT_UNROLL for (uint stride = 1; is_last && stride < splits; stride *= fan_in) {
    const uint span = stride * fan_in, first = task.split / span * span;
    const uint members = DIVIDE_UP(min(span, splits - first), stride);
    store_partials(acc, partials + task.split * TILE_VECTORS);
    is_last = is_last_to_arrive(counters + first + stride, members, answer);
    // With a branch here, Intel's compiler keeps two copies of the accumulators.
    if (is_last || HANDOVER == ATOMICS) {
      add_partials(acc, partials + first * TILE_VECTORS, is_last ? members : 0, stride);
    }
    task.split = first;
  }
  return is_last;
}
#else
INLINE bool reduce_splits(real *acc, Task task, uint splits, uint fan_in, global real4 *partials,
                          COUNTERS, local uint *answer) {
  if (splits == 0) return true;
  if (task.split < splits) {
    store_partials(acc, partials + task.split * TILE_VECTORS);
    return false;
  }
  add_partials(acc, partials, splits, 1);
  return true;
}
#endif

// Whether `acc`, which is any array of a work-item's accumulators, now holds the sums over all of
// k. Otherwise another work-group stores the tile. A hand-over overwrites the word of local memory
// at `spare`, whose next use must follow a barrier.
#define REDUCE_SPLITS(acc, p, task, spare)                                            \
  reduce_splits((real *)(acc), task, splits_of(TILING_OF(TILE_M, TILE_N), p.c, task), \
                TILING_OF(TILE_M, TILE_N).fan_in,                                     \
                SCRATCH_OF(real4, partials) + task.first_slot * TILE_VECTORS + ITEM,  \
                counters + task.first_slot, (local uint *)(spare))
