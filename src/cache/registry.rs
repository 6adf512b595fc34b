//! Which stations are kept. A station keeps its context alive, so OpenCL can never tell us that
//! the application is done with one: we look for such contexts whenever a new one shows up.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Station;
use crate::cl::Queue;
use crate::error::Result;
use crate::log::trace;

/// Catches the contexts whose reference counts mislead.
const MAX_CONTEXTS: usize = 64;

/// The most recently used is last.
static STATIONS: Mutex<Vec<Arc<Station>>> = Mutex::new(Vec::new());

pub fn station_of(queue: &Queue) -> Result<Arc<Station>> {
    if let Some(station) = find(&mut STATIONS.lock(), queue) {
        return Ok(station);
    }
    let station = Arc::new(Station::new(queue.context()?, queue.device()?)?);
    let mut stations = STATIONS.lock();
    if let Some(other_threads) = find(&mut stations, queue) {
        drop(stations);
        return Ok(other_threads);
    }
    let earlier = stations.clone();
    stations.push(station.clone());
    drop(stations);
    if !earlier.iter().any(|other| other.context.address() == station.context.address()) {
        drop_unused(earlier);
    }
    Ok(station)
}

pub fn clear() {
    let stations = std::mem::take(&mut *STATIONS.lock());
    drop(stations);
}

fn find(stations: &mut [Arc<Station>], queue: &Queue) -> Option<Arc<Station>> {
    let position =
        stations.iter().rposition(|station| queue.is_on(&station.context, &station.device))?;
    stations[position..].rotate_left(1);
    stations.last().cloned()
}

fn drop_unused(stations: Vec<Arc<Station>>) {
    let mut kept = 1;
    for of_context in by_context(stations) {
        if kept < MAX_CONTEXTS && !is_abandoned(&of_context).unwrap_or(false) {
            kept += 1;
            continue;
        }
        trace!("letting go of context {:#x}", of_context[0].context.address());
        // `of_context` outlives the lock, so nothing is released under it.
        STATIONS
            .lock()
            .retain(|station| !of_context.iter().any(|unused| Arc::ptr_eq(station, unused)));
    }
}

/// The stations of each context, from the most recently used context on.
fn by_context(stations: Vec<Arc<Station>>) -> Vec<Vec<Arc<Station>>> {
    let mut groups: Vec<Vec<Arc<Station>>> = Vec::new();
    for station in stations.into_iter().rev() {
        match groups
            .iter_mut()
            .find(|group| group[0].context.address() == station.context.address())
        {
            Some(group) => group.push(station),
            None => groups.push(vec![station]),
        }
    }
    groups
}

/// Whether every reference to these stations' context is ours. A wrong guess costs one reload.
fn is_abandoned(stations: &[Arc<Station>]) -> Result<bool> {
    // Scratch holds events and those hold queues, whose references we could not tell from others.
    stations.iter().for_each(|station| station.scratch.free_idle());
    let context = &stations[0].context;
    let programs: usize = stations.iter().map(|station| station.program_count()).sum();
    let unexplained = context.reference_count()?.saturating_sub(stations.len());
    Ok(unexplained == 0 || (unexplained <= programs && context.counts_its_objects()?))
}
