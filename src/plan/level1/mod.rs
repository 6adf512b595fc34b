//! Routines on vectors. All but ROTG and ROTMG are bound by memory bandwidth.

pub mod axpby;
pub mod map;
pub(super) mod partials;
pub mod reduce;

use super::{Files, Plan, Source, files, source};
use crate::settings::Family;
use crate::view::{ElementType, Vector};

/// Coalesced loads and stores, and arithmetic, on a 512-bit vector for each work-item.
pub(super) const VECTORIZED: Files =
    files!("level1/vec128.cl", "level1/vec512.cl", "common/prefetch.cl", "level1/load_store.cl");

static ROTG: Source = source!("level1_rotg": "common/fp_barrier.cl", "level1/rotg.cl");
static ROTMG: Source = source!("level1_rotmg": "common/fp_barrier.cl", "level1/rotmg.cl");

pub fn rotg(plan: &mut Plan, [a, b, cosine, sine]: [Vector; 4]) {
    plan.launch(plan.kernel(&ROTG, a.element).with_group_size(1), 1, &[&a, &b, &cosine, &sine]);
}

pub fn rotmg(plan: &mut Plan, [d1, d2, x, y]: [Vector; 4], parameters: Vector) {
    plan.launch(
        plan.kernel(&ROTMG, x.element).with_group_size(1),
        1,
        &[&d1, &d2, &x, &y, &parameters],
    );
}

/// As `VEC512_LEN`: the elements that a work-item takes at a time.
pub(super) fn vec512_len(accumulator: ElementType) -> usize {
    64 / accumulator.bytes()
}

/// The fewest elements that are worth a task. Each work-item gets whole 512-bit vectors.
fn shortest_span(plan: &Plan) -> usize {
    match plan.profile.family {
        Family::Gpu => plan.profile.group_size * vec512_len(plan.accumulator),
        Family::Cpu => plan.profile.span,
    }
}
