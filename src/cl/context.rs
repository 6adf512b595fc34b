//! Contexts, and the buffers that we make in them.

use std::ptr::{null, null_mut};

use opencl_sys::{CL_MEM_ALLOC_HOST_PTR, CL_MEM_FORCE_HOST_MEMORY_INTEL};
use opencl3::context::context::*;
use opencl3::memory::{
    CL_MEM_COPY_HOST_PTR, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, create_buffer, release_mem_object,
};
use opencl3::types::cl_mem;

use super::{Device, Owned, failed, owned};
use crate::error::Result;
use crate::vendor::Query;

owned!(Context, release_context);
owned!(
    /// A buffer of our own. Work that uses it keeps it alive after the drop.
    Buffer,
    release_mem_object
);

impl Context {
    pub fn new(device: &Device) -> Result<Self> {
        let raw = create_context(&[device.raw()], null(), None, null_mut())
            .map_err(failed("clCreateContext"))?;
        // SAFETY: a new context comes with one reference.
        Ok(Self(unsafe { Owned::new(raw) }))
    }

    /// # Safety
    /// `raw` is a live context.
    pub(super) unsafe fn retain(raw: cl_context) -> Result<Self> {
        // SAFETY: the context is live, and the new reference becomes ours.
        unsafe {
            retain_context(raw).map_err(failed("clRetainContext"))?;
            Ok(Self(Owned::new(raw)))
        }
    }

    pub fn try_clone(&self) -> Result<Self> {
        // SAFETY: we hold the context.
        unsafe { Self::retain(self.raw()) }
    }

    pub(super) fn raw(&self) -> cl_context {
        self.0.raw
    }

    pub fn address(&self) -> usize {
        self.raw() as usize
    }

    pub fn reference_count(&self) -> Result<usize> {
        let count = get_context_info(self.raw(), CL_CONTEXT_REFERENCE_COUNT)
            .map_err(failed("clGetContextInfo"))?;
        Ok(count.to_uint() as usize)
    }

    pub fn device_count(&self) -> Result<usize> {
        let count = get_context_info(self.raw(), CL_CONTEXT_NUM_DEVICES);
        Ok(count.map_err(failed("clGetContextInfo"))?.to_uint() as usize)
    }

    pub fn allocate(&self, bytes: usize) -> Result<Buffer> {
        self.allocate_with(0, bytes)
    }

    /// In the host's memory, where every card of the context can reach it. Intel's driver puts a
    /// buffer on the card in spite of the standard flag.
    pub fn allocate_on_host(&self, device: &Device, bytes: usize) -> Result<Buffer> {
        let is_intel = device.has_extension("cl_intel_mem_force_host_memory")?;
        let flag = if is_intel { CL_MEM_FORCE_HOST_MEMORY_INTEL } else { CL_MEM_ALLOC_HOST_PTR };
        self.allocate_with(flag, bytes)
    }

    fn allocate_with(&self, flags: u64, bytes: usize) -> Result<Buffer> {
        // SAFETY: none of our memory is involved, and a new buffer comes with one reference.
        unsafe {
            let raw = create_buffer(self.raw(), CL_MEM_READ_WRITE | flags, bytes, null_mut());
            Ok(Buffer(Owned::new(raw.map_err(failed("clCreateBuffer"))?)))
        }
    }

    /// Copies `data` at once, without a command that could wait behind the caller's.
    pub fn upload(&self, data: &[u8]) -> Result<Buffer> {
        self.copy_of(data, CL_MEM_READ_ONLY)
    }

    /// As `upload`, for a buffer that kernels write.
    pub fn zeros(&self, bytes: usize) -> Result<Buffer> {
        self.copy_of(&vec![0; bytes], CL_MEM_READ_WRITE)
    }

    fn copy_of(&self, data: &[u8], access: u64) -> Result<Buffer> {
        let flags = access | CL_MEM_COPY_HOST_PTR;
        // SAFETY: OpenCL only reads `data`, during the call. A new buffer comes with one reference.
        unsafe {
            let raw = create_buffer(self.raw(), flags, data.len(), data.as_ptr().cast_mut().cast());
            Ok(Buffer(Owned::new(raw.map_err(failed("clCreateBuffer"))?)))
        }
    }
}

impl Buffer {
    pub(super) fn raw(&self) -> cl_mem {
        self.0.raw
    }

    pub fn address(&self) -> usize {
        self.raw() as usize
    }
}
