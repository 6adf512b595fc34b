//! Launches a kernel whose tasks leave partial results to be combined. `kernels/level1/partials.cl`
//! is the other half.

use crate::plan::handover::{COUNTERS, Counters};
use crate::plan::{Files, Kernel, Pass, Plan, Scratch, Source, files};
use crate::view::ElementType;

pub const PARTIALS: Files = files!("common/handover.cl", "level1/partials.cl");

/// `tasks` make `results`. If they are more, they pass their parts through `bytes` of scratch.
pub struct Partials {
    pub tasks: usize,
    pub results: usize,
    pub bytes: usize,
}

impl Partials {
    /// The hand-over is built in even where a call does not need it, so all sizes share a variant.
    pub fn kernel(plan: &Plan, source: &'static Source, element: ElementType) -> Kernel {
        Kernel { handover: plan.handover(), ..plan.kernel(source, element) }
    }

    /// `kernel` takes `passed`, and then `PARTIALS`.
    pub fn launch(self, plan: &mut Plan, kernel: Kernel, passed: &[&dyn Pass]) {
        let add = |plan: &mut Plan, kernel: Kernel, tasks, scratch: Option<Scratch>, is_second| {
            let counters = scratch.and(kernel.handover).map(|_| Counters);
            let is_second_launch: &bool = &is_second;
            plan.launch(
                kernel,
                tasks,
                &[passed, &[&scratch, &counters, is_second_launch]].concat(),
            );
        };
        if self.bytes == 0 {
            return add(plan, kernel, self.tasks, None, false);
        }
        plan.with_scratch(self.bytes, |plan, scratch| {
            if kernel.handover.is_some() {
                assert!(self.results <= COUNTERS, "each result has a counter");
                return add(plan, kernel, self.tasks, Some(scratch), false);
            }
            add(plan, kernel.clone(), self.tasks, Some(scratch), false);
            plan.mark_last_as_preparatory();
            add(plan, kernel, self.results, Some(scratch), true);
        });
    }
}
