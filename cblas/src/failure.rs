//! Why a call has no result.

use std::ffi::c_int;
use std::io::Write;

use opencl3::error_codes::ClError;

pub type Result<T> = std::result::Result<T, Failure>;

/// Only an illegal argument can be reported to the caller. The others end the process.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("argument {position} has an illegal value")]
    IllegalArgument { position: c_int },
    #[error("{0}")]
    NoDevice(String),
    #[error(
        "this process was forked from one that had used the device, and OpenCL does not survive \
         that; fork before the first call, or exec"
    )]
    Forked,
    #[error("an operand needs {needed} bytes, and the device's largest buffer has {limit}")]
    TooLarge { needed: usize, limit: u64 },
    #[error("{step} failed with {error}")]
    OpenCl { step: &'static str, error: ClError },
    #[error(transparent)]
    Oxblast(#[from] clblast::Error),
}

/// Names the step that an OpenCL error came from.
pub fn during(step: &'static str) -> impl Fn(ClError) -> Failure {
    move |error| Failure::OpenCl { step, error }
}

/// Writes a line to standard error, whole even if other threads or ranks do so too.
pub fn tell(message: &str) {
    // There is nobody left to tell if that fails.
    let _ = std::io::stderr().write_all(format!("oxblast_cblas: {message}\n").as_bytes());
}
