//! The portable GPU kernel that uses no local memory, and what it shares with a vendor's kernel
//! that differs only in its thread layout.

use super::tiles::{self, TILE_SCHEDULER};
use super::{GemmKernel, PROBLEM, Problem, SplitK, TileShape, VECTOR_BYTES, tiled};
use crate::error::Result;
use crate::plan::cost::{ESTIMATES, Estimate, TileCost};
use crate::plan::{Files, Kernel, Plan, Source, files, source};
use crate::profile::Profile;
use crate::profile::tuning::{Choice, Parameter, ParameterSet};
use crate::settings::Family;
use crate::view::ElementType;

/// What comes before the thread layout.
pub const OPERANDS: Files = files!("gemm/tile_bounds.cl", "gemm/registers/operands.cl");
/// What comes after it.
pub const MAINLOOP: Files = files!(
    "common/scheduling_fence.cl",
    "gemm/registers/fragments.cl",
    "gemm/store_columns.cl",
    "gemm/registers/mainloop.cl"
);

static SOURCE: Source = Source {
    has_form_for_mesa: true,
    ..source!("gemm_registers":
        PROBLEM, TILE_SCHEDULER, OPERANDS, "gemm/registers/thread_layout.cl", MAINLOOP)
};

static PARAMETERS: ParameterSet = ParameterSet {
    kernel: Some("gemm_registers"),
    shape: &[
        Parameter::required("tile_m", &[4, 8, 16, 32, 64, 128, 256]),
        Parameter::required("tile_n", &[4, 8, 16, 32, 64, 128, 256]),
        Parameter::required("tile_k", &[2, 4]),
        Parameter::required("item_m", &[2, 4, 8]),
        Parameter::required("item_n", &[2, 4, 8]),
    ],
    estimates: ESTIMATES,
    check: |choice, inputs| match shape(choice) {
        x if x.sub_tile.iter().any(|&side| side < x.tile[2]) => {
            Err("item_m and item_n must be at least tile_k".into())
        }
        x => x.check("item", inputs.accumulator()),
    },
    fits: |choice, profile, _| shape(choice).group_size() <= profile.group_size,
    ..ParameterSet::of_family(Family::Gpu)
};

pub struct Registers;

impl GemmKernel for Registers {
    fn name(&self) -> &'static str {
        SOURCE.name
    }

    fn parameters(&self) -> &'static ParameterSet {
        &PARAMETERS
    }

    fn supports(&self, plan: &Plan, _: ElementType) -> bool {
        plan.profile.family == Family::Gpu
    }

    fn coalesces_k_major_a(&self) -> bool {
        false
    }

    fn estimate(&self, plan: &Plan, problem: &Problem, choice: &Choice) -> Option<Estimate> {
        let [.., vector_width] = shape(choice).tile;
        estimate(plan, problem, choice, [vector_width; 2])
    }

    fn launch(
        &self,
        plan: &mut Plan,
        problem: &Problem,
        choice: &Choice,
        split_k: SplitK,
    ) -> Result<()> {
        let shape = shape(choice);
        let kernel = shape
            .define(problem.kernel(plan, &SOURCE), problem)
            .define("ITEM_M", shape.sub_tile[0])
            .define("ITEM_N", shape.sub_tile[1]);
        launch(plan, problem, kernel, &shape, split_k)
    }

    /// Lets it be forced on a device whose profile has no rule for it.
    fn last_resort(&self, profile: &Profile, inputs: ElementType) -> Option<Choice> {
        let width = if inputs.bytes() > 4 { 2 } else { 4 };
        let choice =
            Choice::unchecked(&PARAMETERS, &[32 * width, 16 * width, width, 2 * width, 2 * width]);
        // Its occupancy on an H100.
        let choice = choice.with("resident", 3).with("lone", 250);
        let is_forced = profile.forced_gemm_kernel == Some(SOURCE.name);
        (is_forced && (PARAMETERS.fits)(&choice, profile, inputs)).then_some(choice)
    }
}

fn shape(choice: &Choice) -> TileShape {
    TileShape { stages: 0, ..tiled::shape(choice) }
}

/// For a thread layout that loads A and B in blocks of so many rows. Each must have one block.
pub fn estimate(
    plan: &Plan,
    problem: &Problem,
    choice: &Choice,
    [a_block, b_block]: [usize; 2],
) -> Option<Estimate> {
    let Problem { a, b, has_implied_elements, .. } = problem;
    let can_run = !has_implied_elements && a.rows >= a_block && b.rows >= b_block;
    can_run.then(|| TileCost::of(choice, problem).estimate(plan, problem))
}

/// Launches `kernel`, which is this one with any thread layout.
pub fn launch(
    plan: &mut Plan,
    problem: &Problem,
    kernel: Kernel,
    shape: &TileShape,
    split_k: SplitK,
) -> Result<()> {
    let [.., width] = shape.tile;
    let is_aligned = width * problem.a.element.bytes() <= VECTOR_BYTES && problem.is_aligned(width);
    let kernel = kernel
        .define("VECTOR_REALS", width * plan.accumulator.parts())
        .define("IS_ALIGNED", is_aligned);
    tiles::launch(plan, problem, kernel, shape.tile, split_k)
}
