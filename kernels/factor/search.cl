// A team's search for its best candidate, by atomics in local memory. They take far fewer
// instructions than a tree of comparisons does.
//
// Needs: team.cl.
// Supplies: `Search`, NEW_SEARCH and `search`.

// A key counts by its upper 32 bits first.
typedef struct {
  int high;
  uint low;
  int row;
} Search;

#define NEW_SEARCH ((Search){-1, 0, INT_MAX})

// All work-items call it, with a search that has been new since a barrier.
INLINE Candidate search(Candidate own, local Search *best) {
  const int high = own.key >> (IS_DOUBLE ? 32 : 0);
  atomic_max(&best->high, high);
  team_barrier();
  bool is_best = high == best->high;
#if IS_DOUBLE
  if (is_best) atomic_max(&best->low, (uint)own.key);
  team_barrier();
  is_best &= (uint)own.key == best->low;
#endif
  if (is_best) atomic_min(&best->row, own.row);
  team_barrier();
  const Candidate found = {IS_DOUBLE ? upsample(best->high, best->low) : best->high, best->row};
  return found;
}
