//! Calls through CLBlast's C interface, into this build of oxblast or a library loaded by path.

use crate::{Arguments, Failure, Function, Value, catalog::variant_name};
use opencl3::types::{cl_command_queue, cl_event, cl_mem};
use std::ffi::{CStr, c_int, c_void};
use std::{mem::ManuallyDrop, path::Path, ptr};

pub(crate) type Address = *const c_void;
type Caller = unsafe fn(Address, &Call) -> c_int;

pub enum Library {
    /// oxblast, linked into this program.
    Linked,
    /// Never unloaded: CLBlast would release its cached programs while their work may still run.
    Loaded(ManuallyDrop<libloading::Library>),
}

/// Everything that one C call is given.
pub struct Call<'a> {
    pub arguments: &'a Arguments,
    /// What [`Value::Buffer`] refers to.
    pub buffers: &'a [cl_mem],
    /// Only the routines of `oxblast.h` take one.
    pub wait_list: &'a [cl_event],
    pub queue: *mut cl_command_queue,
    pub event: *mut cl_event,
}

impl Library {
    /// Loads a CLBlast to compare with. A copy of oxblast under that name is refused.
    pub fn load_peer(path: &Path) -> Result<Self, Failure> {
        // SAFETY: the caller names a BLAS library, whose initialisers are harmless.
        let library = ManuallyDrop::new(unsafe { libloading::Library::new(path.as_os_str()) }?);
        if address_in(&library, "OxBlastVersion").is_ok() {
            return Err(Failure::Missing(format!("{} is oxblast, not CLBlast", path.display())));
        }
        address_in(&library, "CLBlastSgemm")?;
        Ok(Self::Loaded(library))
    }

    /// Finds a function once, for calls that should cost no more than they do in C.
    pub fn entry(&self, function: Function) -> Result<Entry, Failure> {
        let (linked, caller) = generated(function.name).expect("the table gives both lists");
        let address = match self {
            Self::Linked => linked,
            Self::Loaded(library) => address_in(library, function.name)?,
        };
        Ok(Entry { address, caller })
    }

    /// Turns the status of this thread's last call into a result.
    pub fn outcome(&self, code: i32) -> Result<(), Failure> {
        if code == 0 {
            return Ok(());
        }
        let mut reason = variant_name("StatusCode", code).unwrap_or("not listed").to_owned();
        if let Self::Linked = self {
            // SAFETY: the message is a C string that lives until this thread's next call.
            let message = unsafe { CStr::from_ptr(clblast::ffi::OxBlastLastError()) };
            reason = format!("{reason}: {}", message.to_string_lossy());
        }
        Err(Failure::Status { code, reason })
    }
}

/// One function of one library.
pub struct Entry {
    address: Address,
    caller: Caller,
}

impl Entry {
    /// Returns the status code.
    ///
    /// # Safety
    /// Each handle and pointer is null or valid, and each array is as long as the batch.
    pub unsafe fn call(&self, call: &Call) -> i32 {
        // SAFETY: the caller was generated from this function's signature.
        unsafe { (self.caller)(self.address, call) }
    }
}

impl Call<'_> {
    fn pointer(&self, name: &str) -> *const c_void {
        match self.arguments.get(name) {
            Some(Value::Buffer(buffer)) => self.buffers[*buffer],
            Some(Value::Sizes(sizes)) => sizes.as_ptr().cast(),
            Some(Value::Scalars(scalars)) => scalars.bytes().as_ptr().cast(),
            Some(Value::Null) => ptr::null(),
            _ => panic!("no pointer {name}"),
        }
    }
}

pub(crate) fn address_in(library: &libloading::Library, symbol: &str) -> Result<Address, Failure> {
    // SAFETY: the symbol is taken as a bare address, which fits anything.
    Ok(*unsafe { library.get::<Address>(symbol) }?)
}

#[allow(clippy::undocumented_unsafe_blocks, reason = "each block is the body of a `Caller`")]
fn generated(name: &str) -> Option<(Address, Caller)> {
    include!(concat!(env!("OUT_DIR"), "/clblast_callers.rs"))
}
