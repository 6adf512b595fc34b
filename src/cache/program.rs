//! A built program, and its kernel objects that no call is using.

use parking_lot::Mutex;

use crate::cl::{self, Device, Program};
use crate::error::{Error, Result};
use crate::plan::Kernel;

pub struct ReadyProgram {
    idle: Mutex<Vec<cl::Kernel>>,
    program: Program,
    name: &'static str,
}

impl ReadyProgram {
    pub(super) fn new(program: Program, variant: &Kernel, device: &Device) -> Result<Self> {
        let name = variant.source.name;
        let kernel = program.kernel(name)?;
        let limit = kernel.max_group_size(device)?;
        if limit < variant.group_size {
            return Err(Error::GroupTooLarge { kernel: name, needed: variant.group_size, limit });
        }
        Ok(Self { idle: Mutex::new(vec![kernel]), program, name })
    }

    /// Lends a kernel object to one launch, from its first argument to its enqueue: arguments are
    /// state of the object, which OpenCL copies only then.
    pub fn with_kernel<T>(&self, launch: impl FnOnce(&mut cl::Kernel) -> Result<T>) -> Result<T> {
        let idle = self.idle.lock().pop();
        let mut kernel = idle.map_or_else(|| self.program.kernel(self.name), Ok)?;
        let result = launch(&mut kernel);
        self.idle.lock().push(kernel);
        result
    }
}
