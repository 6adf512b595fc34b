//! Compiles ahead of time.

use std::thread;

use parking_lot::Mutex;

use super::Station;
use crate::cl::{Context, Device};
use crate::error::Result;
use crate::routines::samples::common_kernels;

/// Compiles the kernels that common calls need, on all cores. Only their binaries stay.
pub fn fill(device: Device) -> Result<()> {
    let station = Station::new(Context::new(&device)?, device)?;
    loop {
        let profile = station.profile();
        let waiting = Mutex::new(common_kernels(profile));
        let next = || waiting.lock().pop();
        let compile = || {
            let result =
                std::iter::from_fn(next).try_for_each(|kernel| station.program(&kernel).map(drop));
            result.inspect_err(|_| waiting.lock().clear())
        };
        match on_all_cores(compile) {
            Err(error) if station.learn_from(&error, &profile) => continue,
            result => return result,
        }
    }
}

fn on_all_cores(work: impl Fn() -> Result<()> + Sync) -> Result<()> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        // Compilers recurse deeply. A thread that cannot start leaves its share to the others.
        let spawn = |_| thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, &work).ok();
        let others: Vec<_> = (1..cores).filter_map(spawn).collect();
        let own = work();
        let joined = others
            .into_iter()
            .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.fold(own, Result::and)
    })
}
