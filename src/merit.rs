//! Which device is the best for a program that names none. `python/oxblast/_device.py` agrees.

use opencl3::device::{CL_DEVICE_TYPE_CPU, Device};

/// Earlier fields count for more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Merit {
    pub works: bool,
    pub is_no_cpu: bool,
    pub has_own_memory: bool,
    pub compute_units: u32,
}

impl Merit {
    pub fn of(device: &Device) -> Self {
        Self {
            works: device.available().unwrap_or(false)
                && device.compiler_available().unwrap_or(false),
            is_no_cpu: device.dev_type().is_ok_and(|kind| kind & CL_DEVICE_TYPE_CPU == 0),
            has_own_memory: device.host_unified_memory().is_ok_and(|is_shared| !is_shared),
            compute_units: device.max_compute_units().unwrap_or(0),
        }
    }
}
