//! Routines on inputs that random cases do not reach: the ends of each type's range, ties
//! between work-groups, long sums and ill-conditioned systems. Each runs on both kernel families.

mod matrices;
mod pivots;
mod real_diagonals;
mod reductions;
mod rotations;
mod solves;
mod trial;
mod triangles;
