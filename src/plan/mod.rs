//! Turns checked views into a list of launches. All that is known about shapes and speed is here,
//! and none of it needs a device.

mod argument;
pub mod cost;
pub mod extra;
pub mod factor;
pub mod fusion;
pub mod gemm;
pub mod handover;
mod kernel;
pub mod level1;
pub mod level2;
pub mod level3;
mod members;
mod panels;
mod refusal;
mod source;
mod substitution;

pub use argument::{Argument, Pass, Table};
pub use kernel::Kernel;
pub use refusal::{Extent, Refusal};
pub use source::{Files, Source};
pub(crate) use source::{files, source};

use std::sync::Arc;

use members::MemberTable;

use crate::profile::Profile;
use crate::profile::tuning::{Subject, Work};
use crate::settings::{Family, Sgemm};
use crate::view::ElementType;

/// The most scratch memory that one call may use.
pub const MAX_SCRATCH_BYTES: usize = 128 << 20;

/// Every region of scratch starts where the widest vector may be loaded.
const SCRATCH_ALIGNMENT: usize = 256;

/// Keeps a launch's work-items within 32 bits. Kernels loop over the tasks that remain.
const MAX_GROUPS: usize = 1 << 22;

/// Those of the smallest GEMM, whose time is the host's.
const USUAL_ARGUMENTS: usize = 16;
const USUAL_DEFINES: usize = 12;

/// The work of one call. Its launches run one after the other.
pub struct Plan {
    pub profile: Profile,
    /// The type that its kernels compute in. What they load and store is told by each view.
    pub accumulator: ElementType,
    pub sgemm: Sgemm,
    /// Whether the caller may take the time of its last launch for that of the call.
    pub is_profiled: bool,
    /// The kernels to do without.
    pub refusals: Vec<Refusal>,
    /// The choices of earlier plans for the same device.
    pub choices: Option<Arc<gemm::ChoiceCache>>,
    pub launches: Vec<Launch>,
    /// The variants among them that need a trial.
    pub selections: Vec<gemm::Selection>,
    pub tables: Vec<Vec<u8>>,
    pub scratch_bytes: usize,
    scratch_in_use: usize,
}

#[derive(PartialEq)]
pub struct Launch {
    pub kernel: Kernel,
    pub groups: usize,
    pub arguments: Vec<Argument>,
    /// Whether it only fills scratch for the next launch, and was chosen along with that. If that
    /// one is refused, a new plan may replace both.
    pub is_preparatory: bool,
}

/// A region of the call's scratch buffer. It holds garbage until a launch writes it.
#[derive(Clone, Copy)]
pub struct Scratch {
    pub byte_offset: usize,
}

impl Plan {
    pub fn new(profile: Profile, accumulator: ElementType) -> Self {
        Self {
            sgemm: profile.default_sgemm,
            is_profiled: false,
            profile,
            accumulator,
            refusals: Vec::new(),
            choices: None,
            launches: Vec::new(),
            selections: Vec::new(),
            tables: Vec::new(),
            scratch_bytes: 0,
            scratch_in_use: 0,
        }
    }

    /// An empty plan in which the next launches would be chosen just as in this one.
    fn for_dry_run(&self) -> Self {
        let holding = self.holding_refusals();
        Self {
            sgemm: self.sgemm,
            is_profiled: self.is_profiled,
            refusals: holding.map(|x| Refusal { from_launch: 0, ..x.clone() }).collect(),
            scratch_in_use: self.scratch_in_use,
            ..Self::new(self.profile.clone(), self.accumulator)
        }
    }

    /// `source` for inputs and outputs of one type, with the device's usual work-group size.
    pub fn kernel(&self, source: &'static Source, element: ElementType) -> Kernel {
        Kernel {
            source,
            input: element,
            output: element,
            accumulator: self.accumulator,
            group_size: self.profile.group_size,
            groups: self.profile.fixed_groups(),
            defines: Vec::with_capacity(USUAL_DEFINES),
            compiler_options: &[],
            handover: None,
            large_buffer_option: None,
        }
    }

    /// Lets `add` plan a launch of `kernel` with the work-group size or the span that is tuned for
    /// `work`, as far as the driver allows.
    fn tuned_for(&mut self, work: Work, kernel: Kernel, add: impl FnOnce(&mut Self, Kernel)) {
        let usual = (self.profile.group_size, self.profile.span);
        let rules =
            self.profile.rules(Subject { work, precision: kernel.input.tuned_as() }, [1; 4]);
        let mut tuned = None;
        match rules.first().and_then(|rule| rule.choice) {
            Some(choice) if self.profile.family == Family::Gpu => {
                let [group_size] = choice.values();
                tuned = Some(kernel.clone().with_group_size(group_size));
            }
            Some(choice) => [self.profile.span] = choice.values(),
            None => {}
        }
        let kernel =
            tuned.filter(|x| !self.is_refused(x)).unwrap_or_else(|| self.step_down(kernel));
        self.profile.group_size = kernel.group_size;
        add(self, kernel);
        (self.profile.group_size, self.profile.span) = usual;
    }

    /// Adds a launch of `tasks` pieces of work, each for one work-group. The kernel gets their
    /// number as its first argument, and then `passed`.
    pub fn launch(&mut self, mut kernel: Kernel, tasks: usize, passed: &[&dyn Pass]) {
        assert!(tasks > 0, "a launch has work");
        let mut arguments = Vec::with_capacity(USUAL_ARGUMENTS.max(2 * passed.len()));
        tasks.pass(self.accumulator, &mut arguments);
        passed.iter().for_each(|argument| argument.pass(self.accumulator, &mut arguments));
        argument::fill_unused(&mut arguments);
        kernel.groups = kernel.groups.or((tasks > MAX_GROUPS).then_some(MAX_GROUPS));
        let groups = kernel.groups.unwrap_or(tasks);
        self.launches.push(Launch { kernel, groups, arguments, is_preparatory: false });
    }

    pub fn mark_last_as_preparatory(&mut self) {
        self.launches.last_mut().expect("a launch was added").is_preparatory = true;
    }

    /// Lends `bytes` of scratch, at most `scratch_left`, to the launches that `add` adds.
    pub fn with_scratch<T>(
        &mut self,
        bytes: usize,
        add: impl FnOnce(&mut Self, Scratch) -> T,
    ) -> T {
        assert!(bytes <= self.scratch_left(), "a plan keeps within the scratch cap");
        let byte_offset = self.scratch_in_use;
        self.scratch_in_use += bytes.next_multiple_of(SCRATCH_ALIGNMENT);
        self.scratch_bytes = self.scratch_bytes.max(self.scratch_in_use);
        let result = add(self, Scratch { byte_offset });
        self.scratch_in_use = byte_offset;
        result
    }

    pub fn uses_counters(&self) -> bool {
        self.launches.iter().any(|launch| launch.arguments.contains(&Argument::Counters))
    }

    pub fn scratch_left(&self) -> usize {
        MAX_SCRATCH_BYTES - self.scratch_in_use
    }

    /// Has `table` copied to the device before the first launch.
    fn upload<const OFFSETS: usize>(&mut self, table: MemberTable<OFFSETS>) -> Table {
        self.tables.push(table.into_bytes());
        Table(self.tables.len() - 1)
    }
}
