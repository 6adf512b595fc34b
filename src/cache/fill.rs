//! Compiles ahead of time.

use super::{Station, on_threads};
use crate::cl::{Context, Device};
use crate::error::Result;
use crate::routines::samples::common_kernels;

/// Compiles the kernels that common calls need, on all cores. Only their binaries stay.
/// After each one, `progress` is told how many there are in all.
pub fn fill(device: Device, progress: &(dyn Fn(usize) + Sync)) -> Result<()> {
    let station = Station::new(Context::new(&device)?, device)?;
    loop {
        let profile = station.profile();
        let kernels = common_kernels(&profile);
        let count = kernels.len();
        let compile = |kernel| station.program(&kernel).map(|_| progress(count));
        match on_threads(station.compile_threads(), kernels, compile) {
            Err(error) if station.learn_from(&error, &profile) => continue,
            result => return result,
        }
    }
}
