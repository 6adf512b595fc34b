//! Routines on vectors. All but the making of rotations are bound by memory alone.

pub mod map;
pub mod reduce;

use super::kernel::source;
use super::{Plan, Source};
use crate::settings::Family;
use crate::types::Precision;
use crate::view::Vector;

static ROTG: Source = source!("level1_rotg": "level1/rotg.cl");
static ROTMG: Source = source!("level1_rotmg": "level1/rotmg.cl");

pub fn rotg(plan: &mut Plan, [a, b, cosine, sine]: [Vector; 4]) {
    plan.launch(plan.kernel(&ROTG).with_group_size(1), 1, &[&a, &b, &cosine, &sine]);
}

pub fn rotmg(plan: &mut Plan, [d1, d2, x, y]: [Vector; 4], parameters: Vector) {
    plan.launch(plan.kernel(&ROTMG).with_group_size(1), 1, &[&d1, &d2, &x, &y, &parameters]);
}

/// As `PACK`: the elements that a work-item takes at a time.
pub(super) fn pack(precision: Precision) -> usize {
    64 / precision.value_bytes()
}

/// The fewest elements that are worth a task. Each work-item gets whole packs of them.
fn shortest_span(plan: &Plan) -> usize {
    match plan.profile.family {
        Family::Gpu => plan.profile.group_size * pack(plan.precision),
        Family::Cpu => plan.profile.span,
    }
}
