//! Everything that we keep for one device in one context.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::binaries::Builder;
use super::refusals::RefusalLog;
use super::scratch::ScratchPool;
use super::{BuiltProgram, Fallback};
use crate::cl::{self, Context, Device, Gate, Queue, RetainedQueue};
use crate::clblast_tuning::override_rules;
use crate::error::Result;
use crate::log::trace;
use crate::plan::Kernel;
use crate::plan::gemm::ChoiceCache;
use crate::profile::Profile;
use crate::settings::Settings;
use crate::trial::Trials;

/// It retains its context and device, so their addresses cannot come to mean other ones.
pub struct DeviceState {
    // Fields drop in this order: what lives in the context goes before it.
    programs: Mutex<HashMap<Kernel, Arc<OnceCell<Arc<BuiltProgram>>>>>,
    pub scratch: ScratchPool,
    /// A queue of the application's, if that has released the context itself and the driver does
    /// not count queues. Its own count then tells whether the context is in use.
    pub(super) sole_owner: Option<RetainedQueue>,
    pub context: Context,
    pub device: Device,
    pub settings: Settings,
    /// `None` if no kernel needs one.
    pub trials: Option<Arc<Trials>>,
    pub choices: Arc<ChoiceCache>,
    profile: Profile,
    builder: Builder,
    refusals: Arc<RefusalLog>,
    is_only_device: bool,
    pub(super) keeps_queue_order: bool,
    /// PoCL aborts if a command fails whose event has been released.
    pub(super) touches_failed_events: bool,
    /// Set when a probe has succeeded.
    has_callbacks: AtomicBool,
    compiles_serially: bool,
}

impl DeviceState {
    fn new(context: Context, device: Device, settings: Settings) -> Result<Self> {
        let name = device.name()?;
        let info = device.info()?;
        let profile = Profile::new(&name, info, &settings);
        trace!("device {:#x} in context {:#x}: {profile:?}", device.address(), context.address());
        let identity = device.identity()?;
        Ok(Self {
            programs: Mutex::default(),
            scratch: ScratchPool::default(),
            trials: Trials::of(&identity, &profile, &settings),
            choices: Arc::default(),
            profile,
            sole_owner: None,
            refusals: RefusalLog::of(settings.with_build_options(&identity)),
            touches_failed_events: identity.starts_with("Portable Computing Language"),
            has_callbacks: AtomicBool::new(false),
            builder: Builder::new(identity, &settings),
            settings,
            keeps_queue_order: info.features.keeps_queue_order,
            is_only_device: context.device_count()? == 1,
            // Oclgrind crashes when two threads compile in one context.
            compiles_serially: name.starts_with("Oclgrind"),
            context,
            device,
        })
    }

    pub fn in_own_context(device: &Device, settings: Settings) -> Result<Self> {
        Self::new(Context::new(device)?, device.try_clone()?, settings)
    }

    /// What is refused or works in it then tells the application's calls nothing.
    pub fn with_own_refusals(self) -> Self {
        Self { refusals: Arc::default(), ..self }
    }

    pub(super) fn of(queue: &Queue) -> Result<Self> {
        let state = Self::new(queue.context()?, queue.device()?, Settings::from_environment()?)?;
        let has_other_owner = state.context.reference_count()? > 1;
        Ok(Self { sole_owner: (!has_other_owner).then(|| queue.retain()).transpose()?, ..state })
    }

    pub fn profile(&self) -> Profile {
        let tuning = self.profile.tuning.with_overrides(override_rules(&self.device));
        let distrusted =
            self.trials.as_ref().map_or_else(Vec::new, |x| x.distrusted(&self.profile));
        Profile { tuning, distrusted, ..self.profile }
    }

    /// For one call.
    pub fn fallback(&self) -> Fallback<'_> {
        Fallback::new(&self.refusals)
    }

    /// Builds `kernel` on its first use. Only threads that need the same one wait, and a failure
    /// is not remembered: the next of them tries again.
    pub fn program(&self, kernel: &Kernel) -> Result<Arc<BuiltProgram>> {
        let cell = {
            let mut programs = self.programs.lock();
            match programs.get(kernel) {
                Some(cell) => cell.clone(),
                None => programs.entry(kernel.clone()).or_default().clone(),
            }
        };
        let build = || {
            let features = &self.profile.device.features;
            let to_ask = (!features.understates_group_limit).then_some(&self.device);
            let prepare = |program| BuiltProgram::new(program, kernel, to_ask, self.is_only_device);
            self.builder.build(&self.context, &self.device, kernel, prepare).map(Arc::new)
        };
        cell.get_or_try_init(build).cloned()
    }

    /// Whether the compiler works at this moment. It fails without room for its files, say.
    pub fn can_compile(&self) -> bool {
        // The name keeps it out of the driver's own cache.
        let text = format!("kernel void probe_{}(void) {{}}", std::process::id());
        let program = cl::Program::from_source(&self.context, &text);
        program.and_then(|program| program.build(&self.device, "", "probe")).is_ok()
    }

    /// How many kernels to compile at once.
    pub fn compile_threads(&self) -> usize {
        if self.compiles_serially {
            1
        } else {
            thread::available_parallelism().map_or(1, usize::from)
        }
    }

    /// Wine has no event callbacks. Only success is remembered, since a failure may be transient.
    pub(super) fn has_callbacks(&self) -> bool {
        let probe = || cl::on_end(Gate::new(&self.context)?.event(), || ());
        if !self.has_callbacks.load(Relaxed) && probe().is_ok() {
            self.has_callbacks.store(true, Relaxed);
        }
        self.has_callbacks.load(Relaxed)
    }

    pub(super) fn programs(&self) -> Vec<Arc<BuiltProgram>> {
        self.programs.lock().values().filter_map(|cell| cell.get().cloned()).collect()
    }
}
