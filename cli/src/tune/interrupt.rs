//! Ctrl-C ends the search and keeps what it has found. A second one ends the process.

use anyhow::Result;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The exit code that shells give for Ctrl-C.
pub const INTERRUPTED: u8 = 130;

static WAS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Must come before the first OpenCL call.
pub fn listen() -> Result<()> {
    ctrlc::set_handler(|| {
        if WAS_INTERRUPTED.swap(true, Relaxed) {
            std::process::exit(INTERRUPTED.into());
        }
        eprintln!("\nConfirming what has been found. Another Ctrl-C gives that up.");
    })?;
    // Only the handler's thread hears it from now on. A linker that the driver runs inherits the
    // block: PoCL aborts if its linker is interrupted.
    #[cfg(unix)]
    nix::sys::signal::SigSet::from(nix::sys::signal::SIGINT).thread_block()?;
    Ok(())
}

pub fn was_interrupted() -> bool {
    WAS_INTERRUPTED.load(Relaxed)
}
