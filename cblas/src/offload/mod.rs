//! Whether the device or the program's own BLAS is to do a call.

mod history;
mod probe;
mod remembered;
mod speeds;

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::time::Duration;

use clblast::internals::setting;
use once_cell::race::OnceBool;
use parking_lot::Mutex;

use crate::account::Route;
use crate::device;
use crate::failure::{Result, tell};
use crate::fallback::HostGemm;
use crate::number::Number;
use crate::process::{exit, floating_point, fork};
use crate::tiled::Kind;
use history::History;

/// Below this m n k, about 400³, the host is done before a device has its operands.
const LEAST_TERMS: u64 = 1 << 26;
/// A device that is named gets every call from here on.
const LEAST_TERMS_IF_NAMED: u64 = 900 * 900 * 900;

static HISTORIES: Mutex<BTreeMap<Contest, History>> = Mutex::new(BTreeMap::new());

/// A routine of one BLAS, against the device. A process may have several of both.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Contest {
    pub routine: &'static str,
    pub library: &'static CStr,
}

/// What counts of a call.
#[derive(Clone, Copy)]
pub struct Demand {
    /// m, n and k, of which one is 0 if nothing is multiplied.
    pub sizes: [usize; 3],
    pub reads_c: bool,
    /// Real additions and multiplications.
    pub flops: f64,
    /// What travels to the device and back.
    pub bytes: f64,
    /// The time that does not shrink with the device's speed, in that of a small call.
    pub latencies: f64,
    /// The routine by which the device's speed is measured.
    pub probe: Kind,
}

/// `OXBLAST_OFFLOAD=all`.
pub fn sends_everything() -> bool {
    static IS_ALL: OnceBool = OnceBool::new();
    IS_ALL.get_or_init(|| match setting("OXBLAST_OFFLOAD").map(|s| s.to_lowercase()).as_deref() {
        None | Some("auto") => false,
        Some("all") => true,
        Some(other) => {
            tell(&format!("OXBLAST_OFFLOAD is {other:?}, and must be auto or all; using auto"));
            false
        }
    })
}

/// Whether the user has asked for the device, and so should hear if there is none.
pub fn is_requested() -> bool {
    sends_everything() || device::is_named()
}

#[inline]
pub fn is_small(sizes: [u64; 3]) -> bool {
    terms(sizes) < LEAST_TERMS
}

#[inline]
fn terms([m, n, k]: [u64; 3]) -> u64 {
    m.saturating_mul(n).saturating_mul(k)
}

/// What keeps every call of this thread from the device. It takes no lock and cannot trap.
pub fn obstacle() -> Option<Route> {
    if fork::is_child() {
        return Some(Route::Forked);
    } else if exit::has_begun() {
        return Some(Route::Exiting);
    }
    (!floating_point::is_default()).then_some(Route::FloatingPointMode)
}

/// For a call of level 3 or LAPACK that meets no obstacle. `gemm` is the host's, if it has one.
pub fn route<T: Number>(contest: Contest, demand: Demand, gemm: Option<HostGemm>) -> Result<Route> {
    let sizes = demand.sizes.map(|size| size as u64);
    if sends_everything() {
        return Ok(Route::Device);
    } else if is_small(sizes) {
        return Ok(Route::Small);
    } else if device::is_named() {
        return Ok(if terms(sizes) < LEAST_TERMS_IF_NAMED { Route::Small } else { Route::Device });
    }
    let Some(gemm) = gemm else { return Ok(Route::Faster) };
    floating_point::keeping_flags(|| {
        let mut histories = HISTORIES.lock();
        let history =
            histories.entry(contest).or_insert_with(|| History::new(remembered::read(contest)));
        if history.should_measure(demand) {
            let speeds = probe::measure::<T>(demand.probe, gemm)?;
            remembered::write(contest, speeds);
            history.adopt(speeds);
        }
        Ok(history.route(demand, device::has_open_accelerator()))
    })
}

/// Takes note of how long a call took on the way that `route` gave it.
pub fn learn(contest: Contest, demand: Demand, route: Route, time: Duration) {
    // The host's time is then part of what the choice of the device has cost.
    let route = if route == Route::NotFinite { Route::Device } else { route };
    if matches!(route, Route::Device | Route::Faster | Route::NotWorthOpening)
        && let Some(history) = HISTORIES.lock().get_mut(&contest)
    {
        floating_point::keeping_flags(|| history.learn(demand, route, time.as_secs_f64()));
    }
}
