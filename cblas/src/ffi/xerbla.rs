//! The handlers of illegal arguments, which a program may replace with its own.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute;
use std::sync::atomic::{AtomicI32, Ordering};

use crate::failure::{Failure, tell};

type CHandler = unsafe extern "C-unwind" fn(c_int, *const c_char, *const c_char, ...);
type FortranHandler = unsafe extern "C-unwind" fn(*const u8, *const c_int, usize);

/// Where Netlib's XERBLA_ARRAY cuts a name off.
const LONGEST_NAME: usize = 32;

/// Netlib numbers the arguments of a row-major call as those of the transposed one, and sets this
/// so that a handler undoes that. Our positions are the caller's own, so we clear it.
#[unsafe(no_mangle)]
pub static RowMajorStrg: AtomicI32 = AtomicI32::new(0);

/// In C a format and its arguments follow, which Rust cannot take. Ours is always empty.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn cblas_xerbla(position: c_int, name: *const c_char) {
    // SAFETY: the caller's contract.
    exit(unsafe { CStr::from_ptr(name) }.to_bytes(), position)
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn xerbla_(name: *const u8, position: *const c_int, length: usize) {
    // SAFETY: a name ends after `length` letters, or at a zero if it is from C and has no length.
    unsafe {
        let length = libc::strnlen(name.cast(), length.min(LONGEST_NAME));
        exit(std::slice::from_raw_parts(name, length), *position)
    }
}

/// XERBLA for languages that have no Fortran strings.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn xerbla_array_(
    name: *const u8,
    length: *const c_int,
    position: *const c_int,
) {
    let mut padded = [b' '; LONGEST_NAME];
    // SAFETY: the caller's contract.
    unsafe {
        name.copy_to(padded.as_mut_ptr(), super::decode::count(*length).min(LONGEST_NAME));
        report_to_fortran(&padded, *position);
    }
}

pub fn report_to_c(name: &CStr, position: c_int) {
    let flag = in_force(c"RowMajorStrg", RowMajorStrg.as_ptr().cast());
    let handler = in_force(c"cblas_xerbla", cblas_xerbla as *mut c_void);
    // SAFETY: whoever defines these names gives them the types that they have in CBLAS.
    unsafe {
        AtomicI32::from_ptr(flag.cast()).store(0, Ordering::Relaxed);
        transmute::<*mut c_void, CHandler>(handler)(position, name.as_ptr(), c"".as_ptr());
    }
}

pub fn report_to_fortran(name: &[u8], position: c_int) {
    let handler = in_force(c"xerbla_", xerbla_ as *mut c_void);
    // SAFETY: whoever defines this name gives it the type that it has in BLAS.
    unsafe {
        transmute::<*mut c_void, FortranHandler>(handler)(name.as_ptr(), &position, name.len())
    }
}

/// The definition that the loader prefers. A direct use would be bound to our own at build time.
fn in_force(symbol: &CStr, own: *mut c_void) -> *mut c_void {
    // SAFETY: a look-up runs no code.
    let found = unsafe { libc::dlsym(libc::RTLD_DEFAULT, symbol.as_ptr()) };
    if found.is_null() { own } else { found }
}

fn exit(name: &[u8], position: c_int) -> ! {
    let name = String::from_utf8_lossy(name);
    tell(&format!("{} failed: {}", name.trim_end(), Failure::IllegalArgument { position }));
    std::process::exit(1)
}
