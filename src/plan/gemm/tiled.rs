//! The portable GPU kernel, which stages tiles of A and B in local memory and keeps a sub-tile of
//! C in each work-item's registers.

use super::tiles::{self, TILE_SCHEDULER};
use super::{GemmKernel, PROBLEM, Problem, SplitK, TileShape, VECTOR_BYTES, is_k_major};
use crate::error::Result;
use crate::plan::cost::{ESTIMATES, Estimate, TileCost};
use crate::plan::{Files, Plan, Source, files, source};
use crate::profile::Profile;
use crate::profile::tuning::{Choice, Parameter, ParameterSet, Sizes, Subject};
use crate::settings::Family;
use crate::view::ElementType;

/// What comes before the pipeline, which moves tiles from global to local memory.
pub const LOADERS: Files = files!("gemm/tiled/thread_layout.cl", "gemm/tiled/tile_loader.cl");
/// What comes after it.
pub const MAINLOOP: Files =
    files!("gemm/tile_bounds.cl", "gemm/tiled/store.cl", "gemm/tiled/mainloop.cl");

static SOURCE: Source =
    source!("gemm_tiled": PROBLEM, TILE_SCHEDULER, LOADERS, "gemm/tiled/pipeline.cl", MAINLOOP);

pub static PARAMETERS: ParameterSet = ParameterSet {
    shape: &[
        Parameter::required("tile_m", &[4, 8, 16, 32, 64, 128, 256]),
        Parameter::required("tile_n", &[4, 8, 16, 32, 64, 128, 256]),
        Parameter::required("tile_k", &[4, 8, 16, 32, 64]),
        Parameter::required("item_m", &[2, 4, 8, 16]),
        Parameter::required("item_n", &[2, 4, 8, 16]),
    ],
    estimates: ESTIMATES,
    check: |choice, inputs| shape(choice).check("item", inputs.accumulator()),
    fits: |choice, profile, inputs| {
        let shape = shape(choice);
        shape.group_size() <= profile.group_size
            && local_bytes(&shape, inputs.accumulator()) <= profile.device.local_memory_bytes
    },
    ..ParameterSet::of_family(Family::Gpu)
};

pub struct Tiled;

/// The highest `speed` among its rules for a call, by which other portable kernels are estimated.
pub(super) fn best_speed(profile: &Profile, subject: Subject, sizes: Sizes) -> Option<f64> {
    let rules = profile.rules_for(&PARAMETERS, subject, sizes);
    rules.iter().flat_map(|rule| rule.choice).map(|x| x.get("speed")).max().map(|x| x as f64)
}

impl GemmKernel for Tiled {
    fn name(&self) -> &'static str {
        SOURCE.name
    }

    fn parameters(&self) -> &'static ParameterSet {
        &PARAMETERS
    }

    fn supports(&self, plan: &Plan, _: ElementType) -> bool {
        plan.profile.family == Family::Gpu
    }

    fn estimate(&self, plan: &Plan, problem: &Problem, choice: &Choice) -> Option<Estimate> {
        let mut cost = TileCost::of(choice, problem);
        if !has_vector_loads(plan, problem, &shape(choice)) {
            cost = cost.with_scalar_stores(plan).with_scalar_loads(plan);
        }
        (!problem.has_implied_elements).then(|| cost.estimate(plan, problem))
    }

    fn launch(
        &self,
        plan: &mut Plan,
        problem: &Problem,
        choice: &Choice,
        split_k: SplitK,
    ) -> Result<()> {
        launch(plan, problem, &SOURCE, &shape(choice), split_k)
    }

    /// Needs one work-item and the 1 KiB of local memory that every device has, and uses more if
    /// it can.
    fn last_resort(&self, profile: &Profile, inputs: ElementType) -> Option<Choice> {
        let side = if profile.group_size >= 4 && inputs != ElementType::C64 { 4 } else { 2 };
        let speed = profile.costs().last_resort_speed as usize;
        Some(Choice::unchecked(&PARAMETERS, &[side, side, 4, 2, 2]).with("speed", speed))
    }
}

pub fn shape(choice: &Choice) -> TileShape {
    let [tile_m, tile_n, tile_k, item_m, item_n] = choice.values();
    TileShape {
        tile: [tile_m, tile_n, tile_k],
        sub_tile: [item_m, item_n],
        sub_group_size: 1,
        stages: 2,
    }
}

/// The stages, or the staging tile of the epilogue, which reuses their memory.
pub fn local_bytes(shape: &TileShape, accumulator: ElementType) -> usize {
    let ([tile_m, tile_n, tile_k], padding) = (shape.tile, vector_width(shape, accumulator));
    let staging_tile = tile_n / shape.sub_tile[1] * (tile_m + padding);
    staging_tile.max(shape.stages * tile_k * (tile_m + tile_n + 2 * padding)) * accumulator.bytes()
}

pub fn has_vector_loads(plan: &Plan, problem: &Problem, shape: &TileShape) -> bool {
    problem.is_aligned(vector_width(shape, plan.accumulator))
}

/// Launches `source`, which is this kernel with any pipeline.
pub fn launch(
    plan: &mut Plan,
    problem: &Problem,
    source: &'static Source,
    shape: &TileShape,
    split_k: SplitK,
) -> Result<()> {
    let (width, is_aligned) =
        (vector_width(shape, plan.accumulator), has_vector_loads(plan, problem, shape));
    // Longer reads along k cause bank conflicts, which pays only if both operands need them.
    let are_k_major = is_k_major(&problem.a) && is_k_major(&problem.b);
    let k_span: usize = if is_aligned && are_k_major { 16 } else { 8 };
    let kernel = shape
        .define(problem.kernel(plan, source), problem)
        .define("ITEM_M", shape.sub_tile[0])
        .define("ITEM_N", shape.sub_tile[1])
        .define("VECTOR_WIDTH", width)
        .define("VECTOR_REALS", width * plan.accumulator.parts())
        .define("LOAD_WIDTH", if is_aligned { width } else { 1 })
        .define("K_SPAN", k_span);
    tiles::launch(plan, problem, kernel, shape.tile, split_k)
}

fn vector_width(shape: &TileShape, accumulator: ElementType) -> usize {
    (VECTOR_BYTES / accumulator.bytes()).min(shape.sub_tile[0]).min(shape.sub_tile[1])
}
