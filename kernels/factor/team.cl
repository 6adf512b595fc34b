// A team of work-items factorizes one member of a batch, and a work-group has several teams if the
// members are small. All teams take the same steps, so they may share barriers. One that has no
// member left takes them on no rows.
//
// Needs: LARGEST_TEAM, a power of two.
// Supplies: TEAM, TEAMS, LANE, `team_member`, `team_barrier`, `Candidate` with its functions, and
// `Ballot`.

#define TEAM SMALLER(LARGEST_TEAM, GROUP_SIZE)
#define TEAMS (GROUP_SIZE / TEAM)
#define LANE ((int)((uint)ITEM % TEAM))

INLINE index team_member(index task) { return task * TEAMS + (uint)ITEM / TEAM; }

// PoCL vectorises no loop around a barrier.
INLINE void team_barrier(void) {
#if TEAM > 1
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
}

// A row in a search for the largest key. Keys are integers, so NaN cannot mislead it.
typedef struct {
  real_bits key;
  int row;
} Candidate;

#define NO_CANDIDATE ((Candidate){-1, 0})

// Of equals it is the earlier row.
INLINE Candidate better_of(Candidate x, Candidate y) {
  const bool is_better = y.key > x.key || (y.key == x.key && y.row < x.row);
  const Candidate better = {is_better ? y.key : x.key, is_better ? y.row : x.row};
  return better;
}

// Where the work-items compare their candidates.
typedef struct {
  real_bits keys[GROUP_SIZE];
  int rows[GROUP_SIZE];
} Ballot;

INLINE Candidate best_in(local const Ballot *ballot, int first, int count, int stride) {
  Candidate best = NO_CANDIDATE;
  UNROLL for (int at = 0; at < count * stride; at += stride) {
    best = better_of(best, (Candidate){ballot->keys[first + at], ballot->rows[first + at]});
  }
  return best;
}

#define BALLOT_RADIX (TEAM <= 8 ? TEAM : TEAM == 16 ? 4 : TEAM <= 64 ? 8 : 16)

// All work-items call it. It starts with a barrier, and there must be another before the next call.
INLINE Candidate best_of_team(Candidate own, local Ballot *ballot) {
#if TEAM > 1
  ballot->keys[ITEM] = own.key, ballot->rows[ITEM] = own.row;
  team_barrier();
#if TEAM > BALLOT_RADIX
  if (LANE < BALLOT_RADIX) {
    own = best_in(ballot, ITEM, TEAM / BALLOT_RADIX, BALLOT_RADIX);
    ballot->keys[ITEM] = own.key, ballot->rows[ITEM] = own.row;
  }
  team_barrier();
#endif
  own = best_in(ballot, ITEM - LANE, BALLOT_RADIX, 1);
#endif
  return own;
}

// The factorizations look for their first failure, as a candidate with a key of 1.
INLINE Candidate with_failure(Candidate first, bool has_failed, int row) {
  return better_of(first, (Candidate){has_failed, row});
}

INLINE int info_of(Candidate first_failure) {
  return first_failure.key == 1 ? first_failure.row + 1 : 0;
}
