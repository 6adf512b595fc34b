//! A built program, and its kernel objects that no call is using.
#![allow(unsafe_code)]

use parking_lot::Mutex;

use crate::cl::{self, Device, Program};
use crate::error::{Error, Result};
use crate::plan::{Argument, Kernel, Launch};

pub struct BuiltProgram {
    idle: Mutex<Vec<cl::Kernel>>,
    pub(super) program: Program,
    pub(super) name: &'static str,
    /// False in a context of several devices. When Intel's driver there unblocks a launch, it
    /// migrates the buffers that the kernel object has by then, not those of the launch.
    reuses_kernels: bool,
}

impl BuiltProgram {
    /// Only a launch finds too large a work-group, unless there is a device `to_ask`.
    pub(super) fn new(
        program: Program,
        variant: &Kernel,
        to_ask: Option<&Device>,
        reuses_kernels: bool,
    ) -> Result<Self> {
        let name = variant.source.name;
        let kernel = program.kernel(name)?;
        let limit = to_ask.map_or(Ok(usize::MAX), |device| kernel.max_group_size(device))?;
        if limit < variant.group_size {
            return Err(Error::GroupTooLarge { kernel: name, needed: variant.group_size, limit });
        }
        Ok(Self { idle: Mutex::new(vec![kernel]), program, name, reuses_kernels })
    }

    /// Lends a kernel object to one launch, from its first argument to its enqueue: arguments are
    /// state of the object, which OpenCL copies only then.
    pub fn with_kernel<T>(
        &self,
        launch: &Launch,
        enqueue: impl FnOnce(&mut cl::Kernel) -> Result<T>,
    ) -> Result<T> {
        let idle = self.idle.lock().pop();
        let mut kernel = idle.map_or_else(|| self.program.kernel(self.name), Ok)?;
        let result = enqueue(&mut kernel);
        if self.reuses_kernels {
            forget_buffers(&mut kernel, launch);
            self.idle.lock().push(kernel);
        }
        result
    }

    pub(super) fn idle_kernels(&self) -> usize {
        self.idle.lock().len()
    }
}

/// Some drivers, such as rusticl, retain a kernel's arguments. An idle kernel would then keep the
/// caller's buffers alive, and through them their context.
fn forget_buffers(kernel: &mut cl::Kernel, launch: &Launch) {
    for (position, argument) in launch.arguments.iter().enumerate() {
        if !matches!(argument, Argument::Bytes { .. }) {
            // SAFETY: a null buffer is allowed, and each launch sets every argument anew.
            // The work is enqueued by now, so a driver's refusal must not fail the call.
            let _ = unsafe { kernel.set_buffer(position, 0) };
        }
    }
}
