//! What the planner knows of a device.

mod device;
pub mod tuning;

pub use device::{DeviceInfo, Features, Handover, MatrixInstruction};
use tuning::{Choice, Costs, Identity, ParameterSet, Rule, Sizes, Subject, Tuning, TuningFile};

use crate::error::{Error, Result};
use crate::plan::gemm::GemmKernel;
use crate::settings::{Family, Settings, Sgemm};
use crate::types::Precision;
use crate::view::ElementType;

/// Larger work-groups gain nothing in these kernels, and many GPUs stop here.
pub const LARGEST_GROUP: usize = 256;
const USUAL_SPAN: usize = 1 << 14;

#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub device: DeviceInfo,
    pub family: Family,
    /// The work-group size to use where a kernel has no reason for another: a power of two, and
    /// 1 in the CPU family.
    pub group_size: usize,
    /// On a CPU, fewer elements than this are not worth another core's while.
    pub span: usize,
    pub tuning: Tuning,
    pub forced_gemm_kernel: Option<&'static str>,
    pub forced_gemm_variant: Option<usize>,
    /// For the calls that do not choose.
    pub default_sgemm: Sgemm,
    pub distrusted: Vec<Distrust>,
}

/// A GEMM kernel that has failed its trial, for one type of inputs or else for all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Distrust {
    pub kernel: &'static str,
    pub inputs: Option<ElementType>,
}

impl Profile {
    pub fn new(device_name: &str, device: DeviceInfo, settings: &Settings) -> Self {
        // A CPU driver without vectors of its own, such as llvmpipe, vectorises across work-items.
        let natural =
            if device.is_cpu && device.float_lanes >= 4 { Family::Cpu } else { Family::Gpu };
        let family = settings.forced_family.unwrap_or(natural);
        let mut features =
            if settings.portable_only { device.features.portable() } else { device.features };
        // The user's version of OpenCL C is not ours to change.
        let sets_version = settings.build_options.contains("-cl-std");
        features.handover.take_if(|handover| sets_version && !handover.options().is_empty());
        let identity = Identity {
            name: device_name,
            vendor: device.features.vendor,
            vector_bits: device.float_lanes.saturating_mul(32),
        };
        // Leaves each work-item room for two of the widest values.
        let largest_group =
            LARGEST_GROUP.min(device.max_group_size).min(device.local_memory_bytes / 32);
        Self {
            device: DeviceInfo { features, ..device },
            family,
            group_size: if family == Family::Cpu { 1 } else { 1 << largest_group.max(1).ilog2() },
            span: USUAL_SPAN,
            tuning: Tuning::load(identity, settings.tuning_folder.as_deref()),
            forced_gemm_variant: settings.forced_gemm_variant.filter(|_| family == Family::Gpu),
            forced_gemm_kernel: settings.forced_gemm_kernel,
            default_sgemm: settings.sgemm,
            distrusted: Vec::new(),
        }
    }

    /// Whether nothing is overridden, forced or distrusted.
    pub fn is_unmodified(&self) -> bool {
        !self.tuning.has_overrides() && !self.forces_gemm() && self.distrusted.is_empty()
    }

    pub fn forces_gemm(&self) -> bool {
        self.forced_gemm_kernel.is_some() || self.forced_gemm_variant.is_some()
    }

    pub fn supports(&self, precision: Precision) -> bool {
        self.device.has_double || !precision.element().is_double()
    }

    pub fn require(&self, precision: Precision) -> Result<()> {
        if self.supports(precision) { Ok(()) } else { Err(Error::NoDoublePrecision) }
    }

    pub fn trusts(&self, kernel: &dyn GemmKernel, inputs: ElementType) -> bool {
        let covers =
            |x: &Distrust| x.kernel == kernel.name() && x.inputs.is_none_or(|x| x == inputs);
        !self.distrusted.iter().any(covers)
    }

    /// The rules for a call, each with a choice that this device can run.
    pub fn rules(&self, subject: Subject, sizes: Sizes) -> Vec<&Rule> {
        self.tuning.rules(subject, sizes, |choice| self.fits(choice, subject.precision))
    }

    /// As `rules`, as if there were none for other kernels.
    pub fn rules_for(&self, set: &ParameterSet, subject: Subject, sizes: Sizes) -> Vec<&Rule> {
        let fits = |choice: &Choice| choice.set() == set && self.fits(choice, subject.precision);
        if set.shape.is_empty() { Vec::new() } else { self.tuning.rules(subject, sizes, fits) }
    }

    /// What the built-in profiles give one kernel for a call.
    pub fn built_in_choices(
        &self,
        subject: Subject,
        sizes: Sizes,
        set: &ParameterSet,
    ) -> impl Iterator<Item = Choice> + use<'_> {
        let fits = |choice: &Choice| choice.set() == set && self.fits(choice, subject.precision);
        let rules = if set.shape.is_empty() {
            Vec::new()
        } else {
            self.tuning.built_in_rules(subject, sizes, fits)
        };
        rules.into_iter().flat_map(|rule| rule.choice)
    }

    /// Those that have rules which this device can run.
    pub fn built_in_files(&self) -> impl Iterator<Item = &TuningFile> {
        let fits = |rule: &Rule| rule.choice.is_some_and(|x| self.fits(&x, rule.subject.precision));
        self.tuning.files.built_in.iter().filter(move |file| file.rules.iter().any(fits))
    }

    pub fn fits(&self, choice: &Choice, precision: Precision) -> bool {
        choice.set().family == self.family && (choice.set().fits)(choice, self, precision.element())
    }

    pub fn costs(&self) -> &Costs {
        &self.tuning.files.costs
    }

    /// On a CPU every launch has one work-group for each core. That spares the driver's scheduler,
    /// and by its source PoCL 3.1 can abort if one kernel runs at two grid sizes at the same time.
    pub fn fixed_groups(&self) -> Option<usize> {
        self.device.is_cpu.then_some(self.device.compute_units)
    }
}

#[cfg(test)]
impl Profile {
    pub fn test_gpu() -> Self {
        let device = DeviceInfo {
            is_cpu: false,
            compute_units: 132,
            megahertz: 1980,
            max_group_size: 1024,
            local_memory_bytes: 48 << 10,
            float_lanes: 1,
            has_double: true,
            features: Features { handover: Some(Handover::Atomics3), ..Features::default() },
        };
        Self::new("", device, &Settings::default())
    }

    pub fn test_cpu() -> Self {
        Self::new(
            "",
            DeviceInfo {
                is_cpu: true,
                compute_units: 16,
                float_lanes: 8,
                ..Self::test_gpu().device
            },
            &Settings::default(),
        )
    }
}
