//! The way of a call, whichever language it came from: validate, plan, launch.

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::cache::{self, Station};
use crate::cl::{Device, Event, Queue};
use crate::error::{Error, Result};
use crate::launch::{self, Ready};
use crate::log::trace;
use crate::plan::Plan;
use crate::profile::{Profile, overrides};
use crate::routines::Routine;
use crate::types::Precision;

pub fn run(
    name: &str,
    routine: &dyn Routine,
    precision: Precision,
    queue: &Queue,
    wants_event: bool,
) -> Result<Option<Event>> {
    trace!("{name} in {precision:?} on queue {:#x}: {routine:?}", queue.address());
    let station = cache::station_of(queue)?;
    let ready = prepare(&station, precision, |plan| routine.plan(plan))?;
    launch::enqueue(&ready, &station, queue, &[], wants_event)
}

/// Makes a plan with `add` and builds its programs, again and more modestly if the driver balks.
pub fn prepare(
    station: &Station,
    precision: Precision,
    add: impl Fn(&mut Plan) -> Result<()>,
) -> Result<Ready> {
    loop {
        let profile = station.profile();
        require_precision(&profile, precision)?;
        let mut plan = Plan::new(profile.clone(), precision);
        add(&mut plan)?;
        match Ready::build(plan, station) {
            Err(error) if station.learn_from(&error, &profile) => trace!("planning again: {error}"),
            ready => return ready,
        }
    }
}

pub fn require_precision(profile: &Profile, precision: Precision) -> Result<()> {
    if profile.supports(precision) { Ok(()) } else { Err(Error::NoDoublePrecision) }
}

pub fn override_parameters(
    device: Device,
    kernel: &str,
    precision: Precision,
    given: &HashMap<String, usize>,
) -> Result<()> {
    overrides::store(device.address(), kernel, precision, given)?;
    // Never released, so that no later sub-device gets this one's address and its parameters.
    static DEVICES: Mutex<Vec<Device>> = Mutex::new(Vec::new());
    let mut devices = DEVICES.lock();
    if !devices.iter().any(|kept| kept.address() == device.address()) {
        devices.push(device);
    }
    Ok(())
}
