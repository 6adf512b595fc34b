//! Everything that we keep for one device in one context.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread;

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::ReadyProgram;
use super::binaries::Builder;
use super::scratch::ScratchPool;
use crate::cl::{Context, Device};
use crate::error::{Error, Result};
use crate::log::trace;
use crate::plan::Kernel;
use crate::profile::{Profile, overrides};
use crate::settings::Settings;

/// It retains its context and device, so their addresses cannot come to mean other ones.
pub struct Station {
    // Fields drop in this order: what lives in the context goes before it.
    programs: Mutex<HashMap<Kernel, Arc<OnceCell<Arc<ReadyProgram>>>>>,
    pub scratch: ScratchPool,
    pub context: Context,
    pub device: Device,
    profile: Mutex<Profile>,
    builder: Builder,
    compiles_alone: bool,
}

impl Station {
    pub fn new(context: Context, device: Device) -> Result<Self> {
        let settings = Settings::from_environment()?;
        let name = device.name()?;
        let profile = Profile::new(&name, device.facts()?, &settings);
        trace!("device {:#x} in context {:#x}: {profile:?}", device.address(), context.address());
        Ok(Self {
            programs: Mutex::default(),
            scratch: ScratchPool::default(),
            profile: Mutex::new(profile),
            builder: Builder::new(device.identity()?, settings),
            // Oclgrind crashes when two threads compile in one context.
            compiles_alone: name.starts_with("Oclgrind"),
            context,
            device,
        })
    }

    pub fn profile(&self) -> Profile {
        let mut profile = self.profile.lock();
        profile.tuning.set_overrides(overrides::rules(self.device.address()));
        profile.clone()
    }

    /// Narrows the profile if `error` shows that it promised too much. Tells whether a new plan
    /// would differ from the one that was made for `planned`.
    pub fn learn_from(&self, error: &Error, planned: &Profile) -> bool {
        let mut profile = self.profile.lock();
        let is_tuned = planned.tuning.is_particular();
        match *error {
            // That says nothing about the kernel.
            Error::Build { code: opencl_sys::CL_OUT_OF_HOST_MEMORY, .. } => return false,
            Error::Build { kernel, .. } | Error::GroupTooLarge { kernel, .. }
                if profile.give_up(kernel) => {}
            // Smaller groups would slow down every routine, for the sake of one tuned tile.
            Error::Build { .. } | Error::GroupTooLarge { kernel: "gemm_tiled", .. } if is_tuned => {
                profile.tuning.distrust();
            }
            Error::GroupTooLarge { limit, .. } => profile.limit_groups(limit),
            _ => return false,
        }
        *profile != *planned
    }

    /// Builds `kernel` on its first use. Only those who want the same one wait, and a failure is
    /// not remembered: the next of them tries again.
    pub fn program(&self, kernel: &Kernel) -> Result<Arc<ReadyProgram>> {
        let cell = {
            let mut programs = self.programs.lock();
            match programs.get(kernel) {
                Some(cell) => cell.clone(),
                None => programs.entry(kernel.clone()).or_default().clone(),
            }
        };
        let build = || {
            let prepare = |program| ReadyProgram::new(program, kernel, &self.device);
            self.builder.build(&self.context, &self.device, kernel, prepare).map(Arc::new)
        };
        cell.get_or_try_init(build).cloned()
    }

    /// How many kernels to compile at once.
    pub fn compile_threads(&self) -> usize {
        if self.compiles_alone { 1 } else { thread::available_parallelism().map_or(1, usize::from) }
    }

    pub(super) fn program_count(&self) -> usize {
        self.programs.lock().values().filter(|cell| cell.get().is_some()).count()
    }
}
