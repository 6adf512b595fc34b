//! Where every routine enters. BLAS has no status, so a call that fails must not return as if it
//! had not: an illegal argument goes to xerbla, and anything else ends the process.

use std::ffi::{CStr, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::xerbla;
use crate::failure::{Failure, Result, tell};

pub fn from_c<R: Default>(name: &CStr, work: impl FnOnce() -> Result<R>) -> R {
    guard(name, work, xerbla::report_to_c)
}

/// `name` is as xerbla gets it: in capitals, and padded to six.
pub fn from_fortran<R: Default>(name: &CStr, work: impl FnOnce() -> Result<R>) -> R {
    guard(name, work, |name, position| xerbla::report_to_fortran(name.to_bytes(), position))
}

fn guard<R: Default>(name: &CStr, work: impl FnOnce() -> Result<R>, report: fn(&CStr, c_int)) -> R {
    // Nothing sees what a panic leaves behind, since the process ends.
    let position = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(result)) => return result,
        Ok(Err(Failure::IllegalArgument { position })) => position,
        Ok(Err(failure)) => abort(name, &failure.to_string()),
        Err(_) => abort(name, "a fault inside oxblast, please report it"),
    };
    // We hold nothing by now, so a program's own xerbla may throw or longjmp.
    report(name, position);
    R::default()
}

fn abort(name: &CStr, reason: &str) -> ! {
    tell(&format!("{} failed: {reason}", name.to_string_lossy().trim_end()));
    std::process::abort()
}
