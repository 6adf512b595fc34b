//! Calls into a host BLAS such as OpenBLAS, with the arguments that CLBlast would be given.

use crate::library::{Address, address_in};
use crate::{Arguments, Case, Failure, Function, HostBuffer, Value};
use std::ffi::{c_int, c_void};
use std::{mem::ManuallyDrop, path::Path};

type Caller = unsafe fn(Address, &HostCall);

/// Never unloaded, because its threads outlive its calls.
pub struct Cblas(ManuallyDrop<libloading::Library>);

impl Cblas {
    pub fn load(path: &Path) -> Result<Self, Failure> {
        // SAFETY: the caller names a BLAS library, whose initialisers are harmless.
        let library = ManuallyDrop::new(unsafe { libloading::Library::new(path.as_os_str()) }?);
        address_in(&library, "cblas_sgemm")?;
        Ok(Self(library))
    }

    /// Whether CBLAS has this function at all.
    pub fn has(function: Function) -> bool {
        generated(function.name).is_some()
    }

    pub fn entry(&self, function: Function) -> Result<CblasEntry, Failure> {
        let (symbol, caller) = generated(function.name)
            .ok_or_else(|| Failure::Missing(format!("CBLAS has nothing like {function}")))?;
        Ok(CblasEntry { address: address_in(&self.0, symbol)?, caller })
    }

    /// Of a function beyond CBLAS, such as one of LAPACK.
    pub fn address(&self, symbol: &str) -> Result<*const c_void, Failure> {
        address_in(&self.0, symbol)
    }

    /// The buffers of a case, as it was generated, after this library has run it.
    pub fn run(&self, case: &Case) -> Result<Vec<HostBuffer>, Failure> {
        let mut buffers = case.buffers.clone();
        // SAFETY: the operands of a generated case lie inside its buffers.
        unsafe { self.entry(case.function)?.call(&case.arguments, &mut buffers) };
        Ok(buffers)
    }
}

/// One function of a host BLAS.
pub struct CblasEntry {
    address: Address,
    caller: Caller,
}

impl CblasEntry {
    /// # Safety
    /// Each operand lies inside its buffer: a host BLAS cannot check that.
    pub unsafe fn call(&self, arguments: &Arguments, buffers: &mut [HostBuffer]) {
        let memory =
            |buffer: &mut HostBuffer| (buffer.bytes_mut().as_mut_ptr(), buffer.precision().bytes());
        let call = HostCall { arguments, buffers: buffers.iter_mut().map(memory).collect() };
        // SAFETY: the caller was generated from this function's signature.
        unsafe { (self.caller)(self.address, &call) }
    }
}

struct HostCall<'a> {
    arguments: &'a Arguments,
    /// The start of each buffer, and the size of its elements.
    buffers: Vec<(*mut u8, usize)>,
}

impl HostCall<'_> {
    fn int(&self, name: &str) -> c_int {
        self.arguments.size(name).cast_signed().try_into().expect("CBLAS takes 32-bit sizes")
    }

    /// An operand's lowest address, which is how CBLAS takes a vector that runs backwards too.
    fn start(&self, operand: &str) -> *mut c_void {
        let size = |suffix| match self.arguments.field(operand, suffix) {
            Some(Value::Size(size)) => size.cast_signed(),
            _ => 0,
        };
        let mut first = size("_offset");
        if size("_inc") < 0 {
            first += size("_inc") * (self.vector_length(operand).cast_signed() - 1);
        }
        let (base, element_bytes) = self.buffers[self.arguments.buffer(operand)];
        base.wrapping_offset(first * element_bytes.cast_signed()).cast()
    }

    fn vector_length(&self, vector: &str) -> usize {
        let plain = Value::Choice(crate::constant("Transpose", "No"));
        let along_rows = match self.arguments.get("a_transpose") {
            Some(transpose) => (vector == "y") == (*transpose == plain),
            None => vector == "x",
        };
        let is_rectangular = self.arguments.get("m").is_some();
        self.arguments.size(if is_rectangular && along_rows { "m" } else { "n" })
    }
}

#[allow(clippy::undocumented_unsafe_blocks, reason = "each block is the body of a `Caller`")]
#[allow(clippy::unused_unit, reason = "generated signatures always name their result")]
fn generated(name: &str) -> Option<(&'static str, Caller)> {
    include!(concat!(env!("OUT_DIR"), "/cblas_callers.rs"))
}
