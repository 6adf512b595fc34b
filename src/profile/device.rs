//! What a device says of itself, and what follows from that for its vendor's kernels.

use std::num::NonZero;

use crate::view::ElementType;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DeviceInfo {
    pub is_cpu: bool,
    /// Its cores, each of which has local memory of its own and runs whole work-groups.
    pub compute_units: usize,
    pub megahertz: usize,
    pub max_group_size: usize,
    pub local_memory_bytes: usize,
    /// Its SIMD width in floats.
    pub float_lanes: usize,
    pub has_double: bool,
    pub features: Features,
}

/// What a device has beyond standard OpenCL C. Its vendor's folder in `src/vendor/` fills this in,
/// and kernels ask for features, never for a vendor or a generation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Features {
    pub vendor: Option<&'static str>,
    /// If the driver reports the parts of a core as compute units, how many make one core.
    pub units_per_core: Option<NonZero<usize>>,
    /// Whether a work-item has at most 128 registers of 32 bits, and not about 256.
    pub has_few_registers: bool,
    /// Whether its compiler is known to work on 512 bytes of a work-item's values without spilling.
    pub has_many_registers: bool,
    /// The sub-group size that the vendor's kernels use, if the device can run such kernels.
    pub sub_group_size: Option<usize>,
    pub matrix_instructions: &'static [MatrixInstruction],
    /// Other instructions, such as asynchronous copies, by the vendor's names for them.
    pub instructions: &'static [&'static str],
    /// The local memory that the vendor's kernels may use, if that is more than the driver reports.
    pub extended_local_memory_bytes: Option<usize>,
    /// The compiler's option without which a kernel reaches only 4 GiB of a buffer.
    pub large_buffer_option: Option<&'static str>,
    /// `None` if the work-groups of a launch have no legal way to pass results to each other.
    pub handover: Option<Handover>,
    /// Whether no command passes one that waits for events, even on an out-of-order queue.
    pub keeps_queue_order: bool,
    /// Whether the driver gives every kernel's largest work-group as 256, yet launches larger ones.
    pub understates_group_limit: bool,
    /// Whether we have run its kernels on such a device, so that they need no trial.
    pub is_proven: bool,
}

/// How a work-group's writes become visible to another in the same launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handover {
    /// Atomics of device scope that acquire and release, in OpenCL C 2.0.
    Atomics2,
    /// The same in OpenCL C 3.0, where they are optional.
    Atomics3,
    Ptx,
}

impl Handover {
    /// As in `kernels/common/handover.cl`.
    pub fn name(self) -> &'static str {
        if self == Self::Ptx { "PTX" } else { "ATOMICS" }
    }

    /// What it needs of the compiler.
    pub fn options(self) -> &'static [&'static str] {
        match self {
            Self::Atomics2 => &["-cl-std=CL2.0"],
            Self::Atomics3 => &["-cl-std=CL3.0"],
            Self::Ptx => &[],
        }
    }
}

/// A sub-group's multiply-accumulate of small matrices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MatrixInstruction {
    pub name: &'static str,
    pub inputs: &'static [ElementType],
    /// Its m, n and k.
    pub shape: [usize; 3],
}

impl DeviceInfo {
    pub fn vendor_local_memory_bytes(&self) -> usize {
        self.features.extended_local_memory_bytes.unwrap_or(self.local_memory_bytes)
    }
}

impl Features {
    /// Only those that concern the portable kernels.
    pub fn portable(self) -> Self {
        let Self { has_few_registers, has_many_registers, large_buffer_option, handover, .. } =
            self;
        let handover = handover.filter(|&handover| handover != Handover::Ptx);
        Self {
            has_few_registers,
            has_many_registers,
            large_buffer_option,
            handover,
            ..Self::default()
        }
    }

    /// Some cores may have parts switched off, so this rounds up.
    pub fn cores(&self, reported_units: usize) -> usize {
        reported_units.div_ceil(self.units_per_core.map_or(1, NonZero::get)).max(1)
    }

    pub fn matrix_instruction(
        &self,
        name: &str,
        inputs: ElementType,
    ) -> Option<&MatrixInstruction> {
        self.matrix_instructions.iter().find(|x| x.name == name && x.inputs.contains(&inputs))
    }
}
