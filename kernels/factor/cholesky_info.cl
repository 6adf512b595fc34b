// Where a pivot of Cholesky's factorization is not positive, it is left on the diagonal, and the
// later columns are garbage. So the launch for the last block finds `info` there, and never reads
// it.
//
// Needs: team.cl.
// Supplies: `root_of` and `report_info`.

INLINE bool is_positive(real x) { return BITS_OF(x) > 0 && !is_nan(x); }

// What a pivot leaves on the diagonal.
INLINE real root_of(real pivot) { return is_positive(pivot) ? sqrt(pivot) : pivot; }

// All work-items call it, behind a barrier. Only the teams that `report` look at their member.
INLINE void report_info(Matrix a, bool reports, global int *info, local Ballot *ballot) {
  Candidate failure = NO_CANDIDATE;
  for (int i = LANE; reports && i < a.rows; i += TEAM) {
    failure = with_failure(failure, !is_positive(real_part(load(strided_address(a, i, i)))), i);
  }
  failure = best_of_team(failure, ballot);
  if (reports && LANE == 0) *info = info_of(failure);
  team_barrier();
}
