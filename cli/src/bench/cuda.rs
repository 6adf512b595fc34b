//! As much of the CUDA runtime as cuBLAS needs: memory, copies and waiting.

use super::data::{Data, Fill};
use anyhow::{Result, anyhow, ensure};
use libloading::Library;
use std::ffi::{c_int, c_void};
use std::{mem::ManuallyDrop, path::Path, ptr};

const HOST_TO_DEVICE: c_int = 1;
const DEVICE_TO_HOST: c_int = 2;
const DEVICE_TO_DEVICE: c_int = 3;

/// A library of NVIDIA's. It stays loaded, and cleans up after itself when the process exits.
pub struct Loaded(ManuallyDrop<Library>);

impl Loaded {
    pub fn new(path: &Path) -> Result<Self> {
        // SAFETY: the path names one of CUDA's libraries, whose initialisers are harmless.
        Ok(Self(ManuallyDrop::new(unsafe { Library::new(path.as_os_str()) }?)))
    }

    /// # Safety
    /// `F` is the type of a pointer to that function.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        unsafe { self.0.get::<F>(name) }
            .map(|symbol| *symbol)
            .map_err(|_| anyhow!("there is no {name}"))
    }
}

pub struct Runtime {
    allocate: unsafe extern "C" fn(*mut *mut c_void, usize) -> c_int,
    free: unsafe extern "C" fn(*mut c_void) -> c_int,
    copy: unsafe extern "C" fn(*mut c_void, *const c_void, usize, c_int) -> c_int,
    synchronize: unsafe extern "C" fn() -> c_int,
}

pub struct Memory<'a> {
    runtime: &'a Runtime,
    pub pointer: *mut c_void,
    bytes: usize,
}

impl Runtime {
    pub fn load(path: &Path) -> Result<Self> {
        let library = Loaded::new(path)?;
        // SAFETY: the fields have the documented signatures of these functions.
        unsafe {
            Ok(Self {
                allocate: library.function("cudaMalloc")?,
                free: library.function("cudaFree")?,
                copy: library.function("cudaMemcpy")?,
                synchronize: library.function("cudaDeviceSynchronize")?,
            })
        }
    }

    pub fn allocate(&self, bytes: usize) -> Result<Memory<'_>> {
        let mut pointer = ptr::null_mut();
        // SAFETY: the call only writes `pointer`.
        succeeded("cudaMalloc", unsafe { (self.allocate)(&raw mut pointer, bytes) })?;
        Ok(Memory { runtime: self, pointer, bytes })
    }

    pub fn upload(&self, data: &Data) -> Result<Memory<'_>> {
        let mut memory = self.allocate(data.bytes())?;
        data.fill(&mut memory)?;
        self.wait()?;
        Ok(memory)
    }

    pub fn upload_bytes(&self, bytes: &[u8]) -> Result<Memory<'_>> {
        let mut memory = self.allocate(bytes.len())?;
        memory.write_start(bytes).map(|()| memory)
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the call takes nothing.
        succeeded("cudaDeviceSynchronize", unsafe { (self.synchronize)() })
    }
}

impl Memory<'_> {
    pub fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let (from, to) = (self.range(offset, bytes.len()), bytes.as_mut_ptr().cast());
        // SAFETY: both sides have this many bytes, and a copy to the host blocks.
        succeeded("cudaMemcpy", unsafe {
            (self.runtime.copy)(to, from, bytes.len(), DEVICE_TO_HOST)
        })
    }

    /// The address of so many bytes, which it must have.
    fn range(&self, offset: usize, length: usize) -> *mut c_void {
        assert!(offset + length <= self.bytes);
        self.pointer.wrapping_byte_add(offset)
    }
}

impl Fill for Memory<'_> {
    fn write_start(&mut self, bytes: &[u8]) -> Result<()> {
        let (from, to) = (bytes.as_ptr().cast(), self.range(0, bytes.len()));
        // SAFETY: both sides have this many bytes, and the host's are read before the call returns.
        succeeded("cudaMemcpy", unsafe {
            (self.runtime.copy)(to, from, bytes.len(), HOST_TO_DEVICE)
        })
    }

    fn copy_start(&mut self, length: usize, to: usize) -> Result<()> {
        let (from, to) = (self.range(0, length), self.range(to, length));
        // SAFETY: both sides have this many bytes.
        succeeded("cudaMemcpy", unsafe { (self.runtime.copy)(to, from, length, DEVICE_TO_DEVICE) })
    }
}

impl Drop for Memory<'_> {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `cudaMalloc`, and `cudaFree` waits for work that uses it.
        unsafe { (self.runtime.free)(self.pointer) };
    }
}

pub fn succeeded(function: &str, status: c_int) -> Result<()> {
    ensure!(status == 0, "{function} returned {status}");
    Ok(())
}
