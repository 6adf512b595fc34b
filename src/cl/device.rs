//! Devices, and what they say of themselves.

use opencl3::device::*;
use opencl3::error_codes::{CL_INVALID_DEVICE, CL_INVALID_VALUE};
use opencl3::platform::platform::{CL_PLATFORM_NAME, CL_PLATFORM_VERSION, get_platform_info};

use super::{Owned, failed, owned};
use crate::error::Result;
use crate::profile::DeviceInfo;
use crate::vendor::{self, Query};

/// For drivers that do not know their clock. Adreno's says 1 MHz.
const UNKNOWN_MEGAHERTZ: usize = 1000;

owned!(Device, release_device);

impl Device {
    /// # Safety
    /// `raw` is null or a live device.
    pub unsafe fn retain(raw: cl_device_id) -> Result<Self> {
        if raw.is_null() {
            return Err(failed("clRetainDevice")(CL_INVALID_DEVICE));
        }
        // SAFETY: the device is live, and the new reference becomes ours.
        unsafe {
            retain_device(raw).map_err(failed("clRetainDevice"))?;
            Ok(Self(Owned::new(raw)))
        }
    }

    pub fn try_clone(&self) -> Result<Self> {
        // SAFETY: we hold the device.
        unsafe { Self::retain(self.raw()) }
    }

    pub(super) fn raw(&self) -> cl_device_id {
        self.0.raw
    }

    pub fn address(&self) -> usize {
        self.raw() as usize
    }

    pub fn name(&self) -> Result<String> {
        self.text(CL_DEVICE_NAME)
    }

    pub fn info(&self) -> Result<DeviceInfo> {
        let info = |name| get_device_info(self.raw(), name).map_err(failed("clGetDeviceInfo"));
        let item_sizes = info(CL_DEVICE_MAX_WORK_ITEM_SIZES)?.to_vec_size();
        let group_size = info(CL_DEVICE_MAX_WORK_GROUP_SIZE)?.to_size();
        let local_memory = info(CL_DEVICE_LOCAL_MEM_SIZE)?.to_ulong();
        let features = vendor::features(self)?;
        Ok(DeviceInfo {
            is_cpu: self.is_cpu()?,
            compute_units: features.cores(self.number(CL_DEVICE_MAX_COMPUTE_UNITS)?),
            megahertz: match self.number(CL_DEVICE_MAX_CLOCK_FREQUENCY)? {
                0 | 1 => UNKNOWN_MEGAHERTZ,
                known => known,
            },
            max_group_size: item_sizes.first().map_or(group_size, |&first| first.min(group_size)),
            local_memory_bytes: usize::try_from(local_memory).unwrap_or(usize::MAX),
            float_lanes: self.number(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT)?,
            has_double: self.has_fp64()?,
            features,
        })
    }

    /// All of its memory, and its largest buffer.
    pub fn memory_bytes(&self) -> Result<[usize; 2]> {
        let bytes = |name| {
            let bytes = get_device_info(self.raw(), name).map_err(failed("clGetDeviceInfo"))?;
            Ok(usize::try_from(bytes.to_ulong()).unwrap_or(usize::MAX))
        };
        Ok([bytes(CL_DEVICE_GLOBAL_MEM_SIZE)?, bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?])
    }

    pub fn has_fp64(&self) -> Result<bool> {
        let config = || get_device_info(self.raw(), CL_DEVICE_DOUBLE_FP_CONFIG);
        // Wine leaves the extension out of the list.
        Ok(self.has_extension("cl_khr_fp64")?
            || cfg!(windows) && config().is_ok_and(|flags| flags.to_ulong() != 0))
    }

    /// The same for two devices just if a binary built for one fits the other.
    pub fn identity(&self) -> Result<String> {
        let platform = get_device_info(self.raw(), CL_DEVICE_PLATFORM)
            .map_err(failed("clGetDeviceInfo"))?
            .to_ptr();
        let mut lines = Vec::new();
        for name in [CL_PLATFORM_NAME, CL_PLATFORM_VERSION] {
            let line =
                get_platform_info(platform as _, name).map_err(failed("clGetPlatformInfo"))?;
            lines.push(String::from(line));
        }
        for name in [CL_DEVICE_VENDOR, CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION] {
            lines.push(self.text(name)?);
        }
        Ok(lines.join("\n"))
    }

    fn text(&self, name: cl_device_info) -> Result<String> {
        get_device_info(self.raw(), name).map(String::from).map_err(failed("clGetDeviceInfo"))
    }
}

impl Query for Device {
    fn is_cpu(&self) -> Result<bool> {
        let kind =
            get_device_info(self.raw(), CL_DEVICE_TYPE).map_err(failed("clGetDeviceInfo"))?;
        Ok(kind.to_ulong() & CL_DEVICE_TYPE_CPU != 0)
    }

    fn has_extension(&self, name: &str) -> Result<bool> {
        Ok(self.text(CL_DEVICE_EXTENSIONS)?.split_whitespace().any(|listed| listed == name))
    }

    fn name(&self) -> Result<String> {
        Device::name(self)
    }

    fn opencl_c_version(&self) -> Result<usize> {
        let text = self.text(CL_DEVICE_OPENCL_C_VERSION)?;
        let major = text.strip_prefix("OpenCL C ").and_then(|rest| rest.split('.').next());
        Ok(major.and_then(|major| major.parse().ok()).unwrap_or(1))
    }

    fn atomic_capabilities(&self) -> Result<u64> {
        let query = opencl_sys::CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES;
        let bytes = empty_if_unknown(get_device_data(self.raw(), query))?;
        Ok(bytes.first_chunk().copied().map_or(0, u64::from_ne_bytes))
    }

    fn number(&self, name: cl_device_info) -> Result<usize> {
        empty_if_unknown(get_device_info(self.raw(), name).map(|x| x.to_uint() as usize))
    }

    fn sizes(&self, name: cl_device_info) -> Result<Vec<usize>> {
        let bytes = empty_if_unknown(get_device_data(self.raw(), name))?;
        Ok(bytes.as_chunks().0.iter().copied().map(usize::from_ne_bytes).collect())
    }
}

fn empty_if_unknown<T: Default>(answer: std::result::Result<T, i32>) -> Result<T> {
    match answer {
        Err(CL_INVALID_VALUE) => Ok(T::default()),
        answer => answer.map_err(failed("clGetDeviceInfo")),
    }
}
