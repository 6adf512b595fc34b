//! The C functions that are not routines.

use std::collections::HashMap;
use std::ffi::c_char;

use opencl3::types::cl_device_id;

use super::boundary::guard;
use super::decode::{enumeration, null_pointer, text};
use super::{CLBlastPrecision, CLBlastStatusCode};
use crate::cl::Device;
use crate::{cache, clblast_tuning};

/// Releases every context, kernel and scratch buffer. Binaries on disk stay.
/// Other threads may be in calls meanwhile.
#[unsafe(no_mangle)]
pub extern "C" fn CLBlastClearCache() -> CLBlastStatusCode {
    guard("CLBlastClearCache", || {
        cache::clear();
        Ok(())
    })
}

/// Compiles, on all cores, the kernels that common calls of CLBlast's routines need on a device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn CLBlastFillCache(device: cl_device_id) -> CLBlastStatusCode {
    // SAFETY: the caller's contract.
    guard("CLBlastFillCache", || cache::fill(unsafe { Device::retain(device)? }, &|_| ()))
}

/// Sets tuning parameters for one of CLBlast's kernels. Each of its own must be there, though only
/// the OXBLAST_ names that a tuner gives have any effect: our kernels differ. Others are ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn CLBlastOverrideParameters(
    device: cl_device_id,
    kernel_name: *const c_char,
    precision: CLBlastPrecision,
    num_parameters: usize,
    parameters_names: *mut *const c_char,
    parameters_values: *const usize,
) -> CLBlastStatusCode {
    guard("CLBlastOverrideParameters", || {
        if num_parameters > 0 && (parameters_names.is_null() || parameters_values.is_null()) {
            return Err(null_pointer("parameters_names or parameters_values"));
        }
        // SAFETY: the caller's contract.
        let (device, kernel) =
            unsafe { (Device::retain(device)?, text("kernel_name", kernel_name)?) };
        let mut given = HashMap::new();
        for i in 0..num_parameters {
            // SAFETY: both arrays hold `num_parameters` values.
            let (name, value) = unsafe {
                (text("a parameter's name", *parameters_names.add(i))?, *parameters_values.add(i))
            };
            given.insert(name, value);
        }
        let precision = enumeration("precision", precision)?;
        clblast_tuning::override_parameters(device, &kernel, precision, &given)
    })
}
