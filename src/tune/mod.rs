//! Searches for the parameters with which a device is fastest.

mod case;
mod climb;
mod finals;
pub mod for_clblast;
mod rig;
mod search;
mod timing;
mod track;

use std::time::{Duration, Instant};

pub use case::{Case, Sample};
use search::Search;
pub use track::{Outcome, Rejection};

use crate::cl::Device;
use crate::error::Result;
use crate::profile::tuning::{Choice, Subject};

pub struct Request {
    /// Those of one subject lie together.
    pub cases: Vec<Case>,
    /// A compile that is under way when it ends is waited for.
    pub budget: Duration,
    /// Parameters to start from, in place of the built-in ones and those in effect.
    pub start: Option<String>,
}

/// Follows a search, and may cut it short.
pub trait Observer {
    /// From then on, what has been found is confirmed and nothing new is tried.
    fn wants_stop(&self) -> bool {
        false
    }

    fn tried(&mut self, _subject: Subject, _choice: &Choice, _rejection: Option<&Rejection>) {}

    fn finished(&mut self, outcome: Outcome);
}

pub fn tune(device: &Device, request: &Request, observer: &mut dyn Observer) -> Result<()> {
    let started = Instant::now();
    let mut searches = Vec::new();
    for cases in request.cases.chunk_by(|x, y| x.subject == y.subject) {
        searches.push(Search::new(device, cases, request.start.as_deref())?);
    }
    for (left, search) in (1..=searches.len() as u32).rev().zip(searches) {
        if !observer.wants_stop() {
            search.run(request.budget.saturating_sub(started.elapsed()) / left, observer)?;
        }
    }
    Ok(())
}
