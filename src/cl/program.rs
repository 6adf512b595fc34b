//! Programs, built for one device only, and their kernels.

use std::ffi::CString;
use std::ptr::{from_ref, null_mut};

use opencl3::kernel::{
    CL_KERNEL_WORK_GROUP_SIZE, cl_kernel, create_kernel, get_kernel_work_group_info,
    release_kernel, set_kernel_arg,
};
use opencl3::program::{
    CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BUILD_LOG, CL_PROGRAM_DEVICES,
    build_program, create_program_with_binary, create_program_with_source, get_program_build_info,
    get_program_info, release_program,
};

use super::{Context, Device, Owned, failed, owned, succeeded};
use crate::error::{Error, Result};

owned!(Program, release_program);
owned!(
    /// Its arguments belong to whoever holds it mutably.
    Kernel,
    release_kernel
);

impl Program {
    pub fn from_source(context: &Context, source: &str) -> Result<Self> {
        let raw = create_program_with_source(context.raw(), &[source])
            .map_err(failed("clCreateProgramWithSource"))?;
        // SAFETY: a new program comes with one reference.
        Ok(Self(unsafe { Owned::new(raw) }))
    }

    pub fn from_binary(context: &Context, device: &Device, binary: &[u8]) -> Result<Self> {
        // SAFETY: both lists have one entry, and a new program comes with one reference.
        unsafe {
            let raw = create_program_with_binary(context.raw(), &[device.raw()], &[binary]);
            Ok(Self(Owned::new(raw.map_err(failed("clCreateProgramWithBinary"))?)))
        }
    }

    /// `kernel` names the program in the error, which carries the build log.
    pub fn build(&self, device: &Device, options: &str, kernel: &'static str) -> Result<()> {
        build_program(self.0.raw, &[device.raw()], &c_string(options)?, None, null_mut()).map_err(
            |code| {
                let log = get_program_build_info(self.0.raw, device.raw(), CL_PROGRAM_BUILD_LOG);
                Error::Build { kernel, code, log: log.map(String::from).unwrap_or_default() }
            },
        )
    }

    /// The binary for the device that the program was built for. Empty if the driver gives none.
    pub fn binary(&self, device: &Device) -> Result<Vec<u8>> {
        let info = |name| get_program_info(self.0.raw, name).map_err(failed("clGetProgramInfo"));
        let devices = info(CL_PROGRAM_DEVICES)?.to_vec_intptr();
        let sizes = info(CL_PROGRAM_BINARY_SIZES)?.to_vec_size();
        let mut binaries: Vec<Vec<u8>> = sizes.iter().map(|&size| vec![0; size]).collect();
        let mut places: Vec<*mut u8> = binaries
            .iter_mut()
            .map(|binary| if binary.is_empty() { null_mut() } else { binary.as_mut_ptr() })
            .collect();
        // SAFETY: each place is null, which is skipped, or has the size that the driver asked for.
        succeeded("clGetProgramInfo", unsafe {
            let bytes = size_of_val(places.as_slice());
            opencl_sys::clGetProgramInfo(
                self.0.raw,
                CL_PROGRAM_BINARIES,
                bytes,
                places.as_mut_ptr().cast(),
                null_mut(),
            )
        })?;
        // PoCL lists every device of the context, but only the binaries that were built.
        let listed = devices.iter().position(|&listed| listed as usize == device.address());
        let own = listed.filter(|&own| sizes.len() == devices.len() && sizes[own] > 0);
        let built = own.or_else(|| sizes.iter().position(|&size| size > 0));
        Ok(built.map(|built| binaries.swap_remove(built)).unwrap_or_default())
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let raw = create_kernel(self.0.raw, &c_string(name)?).map_err(failed("clCreateKernel"))?;
        // SAFETY: a new kernel comes with one reference.
        Ok(Kernel(unsafe { Owned::new(raw) }))
    }
}

impl Kernel {
    pub(super) fn raw(&self) -> cl_kernel {
        self.0.raw
    }

    /// Can be less than the device's limit, when the kernel needs many registers.
    pub fn max_group_size(&self, device: &Device) -> Result<usize> {
        let size = get_kernel_work_group_info(self.raw(), device.raw(), CL_KERNEL_WORK_GROUP_SIZE);
        Ok(size.map_err(failed("clGetKernelWorkGroupInfo"))?.to_size())
    }

    /// # Safety
    /// `buffer` is a live or null `cl_mem`.
    pub unsafe fn set_buffer(&mut self, position: usize, buffer: usize) -> Result<()> {
        // SAFETY: the contract.
        unsafe { self.set(position, &buffer, size_of::<usize>()) }
    }

    /// The value is the first `len` of `bytes`.
    ///
    /// # Safety
    /// The parameter is no pointer.
    pub unsafe fn set_value(&mut self, position: usize, bytes: [u8; 64], len: usize) -> Result<()> {
        // Drivers read the bytes as the parameter's type, which may be a wide vector.
        #[repr(align(64))]
        struct Aligned(#[expect(dead_code, reason = "the driver reads it")] [u8; 64]);
        // SAFETY: the contract.
        unsafe { self.set(position, &Aligned(bytes), len) }
    }

    unsafe fn set<T>(&mut self, position: usize, value: &T, len: usize) -> Result<()> {
        assert!(len <= size_of::<T>());
        // SAFETY: the bytes are readable, and `&mut self` keeps other threads off this kernel.
        unsafe { set_kernel_arg(self.raw(), position as u32, len, from_ref(value).cast()) }
            .map_err(failed("clSetKernelArg"))
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::InvalidValue(format!("{text:?} holds a NUL")))
}
