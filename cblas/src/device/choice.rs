//! Which device: the one that the environment names, or else the best.

use clblast::internals::{Merit, has_fp64, setting};
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::platform::{Platform, get_platforms};

use crate::failure::{Failure, Result, is_tracing, tell};

/// A device, with the numbers that choose it.
struct Candidate {
    device: Device,
    place: [usize; 2],
}

/// Which devices will do, if the environment names none.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    /// The program's own BLAS serves a CPU better than OpenCL does.
    Accelerator,
    Any,
}

const VARIABLES: [&str; 2] = ["CLBLAST_PLATFORM", "CLBLAST_DEVICE"];

pub fn is_named() -> bool {
    VARIABLES.iter().any(|variable| setting(variable).is_some())
}

pub fn is_accelerator(device: Device) -> bool {
    is_named() || Merit::of(&device).is_no_cpu
}

/// PoCL starts a linker for each kernel of a CPU, and aborts if it cannot wait for that.
pub fn starts_a_linker(device: Device) -> bool {
    !Merit::of(&device).is_no_cpu && platform_name(device) == "Portable Computing Language"
}

/// Whether the driver's own threads need the dynamic loader's lock before a first kernel runs.
pub fn waits_for_the_loader(device: Device) -> bool {
    let name = device.name().unwrap_or_default();
    let has_threads = !name.starts_with("basic") && !name.starts_with("cpu-minimal");
    starts_a_linker(device) && has_threads || platform_name(device) == "rusticl"
}

fn platform_name(device: Device) -> String {
    device.platform().and_then(|id| Platform::new(id).name()).unwrap_or_default()
}

pub fn choose(wanted: Wanted) -> Result<Device> {
    let [platform, device] = VARIABLES.map(number);
    let named = [platform?, device?];
    super::opencl::load()?;
    let all = candidates();
    let chosen = match named {
        // The last of equals wins here, so go backwards.
        [None, None] => all
            .iter()
            .rev()
            .filter(|candidate| wanted == Wanted::Any || is_accelerator(candidate.device))
            .max_by_key(|candidate| rank(&candidate.device)),
        // As in CLBlast, the one that is not set is 0.
        _ => all.iter().find(|candidate| candidate.place == named.map(|n| n.unwrap_or(0))),
    };
    let chosen = chosen.ok_or_else(|| none_among(&all))?;
    if is_tracing() {
        tell(&format!("using {}", describe(chosen)));
    }
    Ok(chosen.device)
}

fn candidates() -> Vec<Candidate> {
    let mut all = Vec::new();
    // OpenCL reports that it has no platforms, or a platform no devices, as an error.
    for (platform_number, platform) in get_platforms().unwrap_or_default().iter().enumerate() {
        let ids = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
        all.extend(ids.into_iter().enumerate().map(|(number, id)| Candidate {
            device: Device::new(id),
            place: [platform_number, number],
        }));
    }
    all
}

/// Without double precision, half of BLAS cannot run there.
fn rank(device: &Device) -> (bool, bool, Merit) {
    let merit = Merit::of(device);
    (merit.works, has_fp64(device), merit)
}

fn none_among(all: &[Candidate]) -> Failure {
    let list: String = all.iter().map(|candidate| format!("\n  {}", describe(candidate))).collect();
    Failure::NoDevice(match all {
        [] => "OpenCL has no device; install a driver for your GPU, or PoCL".to_owned(),
        _ if !is_named() => format!("a CPU device is used only if it is named:{list}"),
        _ => format!("CLBLAST_PLATFORM and CLBLAST_DEVICE name none of these devices:{list}"),
    })
}

fn describe(Candidate { device, place: [platform, number] }: &Candidate) -> String {
    let name = device.name().unwrap_or_default();
    format!("CLBLAST_PLATFORM={platform} CLBLAST_DEVICE={number} ({name})")
}

fn number(variable: &str) -> Result<Option<usize>> {
    let parse = |text: String| {
        text.parse().map_err(|_| {
            Failure::NoDevice(format!("{variable} is {text:?}, and must be a number from 0"))
        })
    };
    setting(variable).map(parse).transpose()
}
