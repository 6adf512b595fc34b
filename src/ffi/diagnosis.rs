//! Our own additions, which say what this library is and why a call failed.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};

use crate::error::Error;
use crate::log::trace;
use crate::types::{Enumeration, StatusCode};

thread_local! {
    static LAST_FAILURE: RefCell<CString> = RefCell::default();
}

/// The version of oxblast, such as "0.1.0". CLBlast itself has no such function.
#[unsafe(no_mangle)]
pub extern "C" fn OxBlastVersion() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// This thread's last failure in words, or "" if it has had none. A success does not clear it.
/// The text is valid until the thread's next failure or its end.
#[unsafe(no_mangle)]
pub extern "C" fn OxBlastLastError() -> *const c_char {
    LAST_FAILURE.try_with(|text| text.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The name of a status code, such as "CLBlastInvalidLeadDimA", or "unknown status".
/// The text is valid for good.
#[unsafe(no_mangle)]
pub extern "C" fn OxBlastStatusName(status: c_int) -> *const c_char {
    static OPENCL_NAMES: once_cell::sync::Lazy<Vec<(c_int, CString)>> =
        once_cell::sync::Lazy::new(|| {
            let named = (-72..0).map(|code| (code, opencl3::error_codes::error_text(code)));
            named
                .filter(|(_, name)| name.starts_with("CL_"))
                .filter_map(|(code, name)| Some((code, CString::new(name).ok()?)))
                .collect()
        });
    let passed_through =
        || OPENCL_NAMES.iter().find(|(code, _)| *code == status).map(|(_, name)| name.as_c_str());
    let name = StatusCode::from_value(status).map(StatusCode::c_name).or_else(passed_through);
    name.unwrap_or(c"unknown status").as_ptr()
}

pub(super) fn remember_failure(function: &str, error: &Error) {
    let text = format!("{function}: {error}").replace('\0', " ");
    trace!("{text}");
    // A call from the destructor of an ending thread has nowhere to leave its text.
    let _ = LAST_FAILURE.try_with(|last| last.replace(CString::new(text).unwrap_or_default()));
}
