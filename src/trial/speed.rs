//! Times a kernel beside the portable one, each in the shape that the planner gives it for a square
//! product. The call's own product may be too small or too thin to tell much about the kernel.

use std::time::{Duration, Instant};

use super::check::like_the_calls;
use super::operands::{self, length, resized, square};
use super::{Times, Verdict};
use crate::cl::Buffer;
use crate::error::{Error, Result};
use crate::launch::CompiledPlan;
use crate::plan::Plan;
use crate::plan::gemm::mixed::{self, Products};
use crate::plan::gemm::{self, Direct, GemmKernel, Problem, Product, Selection, SplitK};
use crate::profile::Distrust;
use crate::sandbox::Sandbox;
use crate::small_integers::generate;
use crate::timing::{Budget, Method, Timing};
use crate::view::Matrix;

const SMALLEST_SIDE: usize = 256;
/// For one operand, without its padding.
const MOST_BYTES: usize = 16 << 20;
/// A product that takes this long shows the kernel's speed, and not that of its launch.
const LONG_ENOUGH: Duration = Duration::from_millis(1);
/// A kernel must take this many times as long to count as slower.
const MARGIN: f64 = 1.1;

const METHOD: Method = Method {
    batch_time: Duration::from_millis(2),
    max_calls: 16,
    warms_up: false,
    budget: Budget::Each { time: Duration::from_millis(30), max_batches: 9 },
};

pub fn compare(sandbox: &Sandbox, selection: &Selection) -> Result<Verdict> {
    let side = side_for(sandbox, selection)?;
    let (problem, _buffers) = upload(sandbox, square_for(sandbox, selection, side))?;
    let own = call(sandbox, &problem, Some(selection.kernel))?;
    if own.plan.selections.iter().all(|x| x.variant.source != selection.variant.source) {
        return Err(Error::Internal("the kernel takes no square product".into()));
    }
    let plans = [own, call(sandbox, &problem, None)?];
    judge(side, || {
        let subjects = plans.iter().map(|compiled| Ok(|calls| time(sandbox, compiled, calls)));
        let timings = METHOD.time(subjects).into_iter().collect::<Result<Vec<_>>>()?;
        Ok([timings[0], timings[1]])
    })
}

/// Shows that the device can run anything at all. It has no fallback, which could only compile
/// kernel after kernel.
pub fn run_plainest(sandbox: &Sandbox, selection: &Selection) -> Result<()> {
    let (problem, _buffers) = upload(sandbox, square_for(sandbox, selection, SMALLEST_SIDE))?;
    let mut plainest = Plan::new(sandbox.state.profile(), selection.variant.accumulator);
    plan(&mut plainest, &problem, Some(&Direct))?;
    sandbox.run(&sandbox.build(plainest)?, &[1]).map(drop)
}

/// Plans `problem` for `kernel` as if it were forced, or else for the portable kernels.
pub fn plan(plan: &mut Plan, problem: &Problem, kernel: Option<&dyn GemmKernel>) -> Result<()> {
    let profile = &mut plan.profile;
    profile.forced_gemm_kernel = kernel.map(|kernel| kernel.name());
    let others = gemm::kernels()
        .filter(|x| !gemm::is_fallback(*x) && Some(x.name()) != profile.forced_gemm_kernel);
    let others: Vec<_> = others.map(|x| Distrust { kernel: x.name(), inputs: None }).collect();
    profile.distrusted.extend(others);
    let Problem { alpha, a, b, beta, c, fusion, .. } = *problem;
    plan.accumulator = a.element.accumulator();
    let first = Product { alpha, a, b: b.transpose(), beta, c, fusion };
    mixed::plan(plan, Products { first, count: 1, strides: [0; 3] })
}

/// `measure` gives the kernel's timing and the portable one's. Other work and a clock that is still
/// rising lengthen some batches, so the kernel is slower only if its better ones are, twice over.
fn judge(side: usize, mut measure: impl FnMut() -> Result<[Timing; 2]>) -> Result<Verdict> {
    let is_slower = |[own, portable]: [Timing; 2]| own.lower_quartile > MARGIN * portable.median;
    let first = measure()?;
    let last @ [own, portable] = if is_slower(first) { measure()? } else { first };
    let times = Times { side, own: own.median, portable: portable.median };
    Ok(if is_slower(last) { Verdict::Slower(times) } else { Verdict::Passed(times) })
}

/// Doubles the side until the variant, which is compiled already, takes long enough.
fn side_for(sandbox: &Sandbox, selection: &Selection) -> Result<usize> {
    let (inputs, mut side) = (selection.variant.input, SMALLEST_SIDE);
    while (2 * side).pow(2) * selection.variant.output.bytes() <= MOST_BYTES {
        let problem = resized(&selection.problem, like_the_calls(selection, [side; 3]));
        if selection.serves(&sandbox.state.profile(), &problem) {
            let (problem, _buffers) = upload(sandbox, problem)?;
            let add = |plan: &mut Plan| selection.launch(plan, &problem, SplitK::NONE);
            let compiled = sandbox.call(inputs.tuned_as(), add)?;
            let is_long = || time(sandbox, &compiled, 1).map(|time| time >= LONG_ENOUGH);
            // The first may only have been disturbed.
            if is_long()? && is_long()? {
                break;
            }
        }
        side *= 2;
    }
    Ok(side)
}

/// It has the call's layouts and epilogue, which spares a compile. It is aligned, unless the kernel
/// is only for operands that are not.
fn square_for(sandbox: &Sandbox, selection: &Selection, side: usize) -> Problem {
    let Selection { kernel, choice, problem, variant, .. } = selection;
    let Problem { a, b, c, fusion, .. } = *problem;
    let [aligned, unaligned] =
        [0, 1].map(|remainder| Problem { fusion, ..square([a, b, c], side, remainder) });
    let plan = Plan::new(sandbox.state.profile(), variant.accumulator);
    if kernel.estimate(&plan, &aligned, choice).is_some() { aligned } else { unaligned }
}

fn upload(sandbox: &Sandbox, problem: Problem) -> Result<(Problem, Vec<Buffer>)> {
    const PATTERN: usize = 4099;
    let filled = |x: Matrix| {
        let pattern = generate(PATTERN, x.element, 0);
        pattern.repeat((length(&x) * x.element.bytes()).div_ceil(pattern.len()))
    };
    let contents = [problem.a, problem.b, problem.c].map(filled);
    operands::upload(sandbox, problem, contents.each_ref().map(Vec::as_slice))
}

fn call(
    sandbox: &Sandbox,
    problem: &Problem,
    kernel: Option<&dyn GemmKernel>,
) -> Result<CompiledPlan> {
    sandbox.call(problem.a.element.tuned_as(), |empty| plan(empty, problem, kernel))
}

/// The device's time for so many calls. It counts from the end of one more call before them, which
/// leaves out the wait for the device.
fn time(sandbox: &Sandbox, compiled: &CompiledPlan, calls: u32) -> Result<Duration> {
    let started = Instant::now();
    let events = sandbox.run(compiled, &[1, calls])?;
    let on_host = started.elapsed() * calls / (calls + 1);
    let [first, last] = [0, 1].map(|batch| events[batch].end_time());
    // A driver without a timer gives the same time for every command.
    Ok(Some(last?.saturating_sub(first?)).filter(|time| !time.is_zero()).unwrap_or(on_host))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each round has the kernel's batches, beside portable ones of 10 seconds.
    fn verdict(rounds: &[[f64; 5]]) -> &'static str {
        let mut rounds = rounds.iter();
        let measure = || Ok([rounds.next().unwrap(), &[10.0; 5]].map(|x| Timing::of(x.to_vec())));
        judge(512, measure).unwrap().word()
    }

    #[test]
    fn a_kernel_is_slower_only_beyond_the_margin_in_most_batches_of_two_rounds() {
        assert_eq!(verdict(&[[5.0; 5]]), "passed");
        assert_eq!(verdict(&[[10.9; 5]]), "passed");
        assert_eq!(verdict(&[[90.0, 70.0, 30.0, 9.0, 9.0]]), "passed");
        assert_eq!(verdict(&[[30.0; 5], [9.0; 5]]), "passed");
        assert_eq!(verdict(&[[11.5; 5], [12.0, 12.0, 12.0, 12.0, 5.0]]), "slower");
    }
}
