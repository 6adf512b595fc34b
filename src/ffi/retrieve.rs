//! What CLBlast offers only to C++, as `RetrieveParameters`.

use std::ffi::{CString, c_char, c_void};

use opencl3::types::cl_device_id;

use super::boundary::guard;
use super::decode::{enumeration, null_pointer, text};
use super::{CLBlastPrecision, CLBlastStatusCode};
use crate::cl::Device;
use crate::profile::overrides;

/// Is given one parameter. The name is valid until it returns. It must not throw.
pub type OxBlastParameterCallback =
    Option<unsafe extern "C" fn(name: *const c_char, value: usize, user_data: *mut c_void)>;

/// Calls back, before it returns, with each parameter of one of CLBlast's kernels, such as "Xgemm".
/// The values are those last given to CLBlastOverrideParameters, or else defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn OxBlastRetrieveParameters(
    device: cl_device_id,
    kernel_name: *const c_char,
    precision: CLBlastPrecision,
    callback: OxBlastParameterCallback,
    user_data: *mut c_void,
) -> CLBlastStatusCode {
    guard("OxBlastRetrieveParameters", || {
        // SAFETY: the caller's contract.
        let (device, kernel) =
            unsafe { (Device::retain(device)?, text("kernel_name", kernel_name)?) };
        let precision = enumeration("precision", precision)?;
        let callback = callback.ok_or_else(|| null_pointer("callback"))?;
        for (name, value) in overrides::retrieve(device.address(), &kernel, precision)? {
            let name = CString::new(name).expect("our own names hold no NUL");
            // SAFETY: the callback is the caller's, and the name outlives the call.
            unsafe { callback(name.as_ptr(), value, user_data) };
        }
        Ok(())
    })
}
