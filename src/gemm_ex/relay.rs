//! Runs the shares of one product on several queues. The first queue hands each share of C to a
//! staging buffer, does its own, and takes the others back, so its last event covers everything.

use std::collections::BTreeMap;

use super::{GemmEx, Worker};
use crate::cache::Lease;
use crate::call;
use crate::cl::Event;
use crate::error::Result;
use crate::launch::{self, Ready};
use crate::plan::extra;
use crate::plan::gemm::Batch;
use crate::plan::gemm::shares::Share;
use crate::types::Scalar;
use crate::view::{Matrix, Memory};

#[derive(Default)]
struct Round {
    own: Option<Ready>,
    legs: Vec<Leg>,
}

/// Another device's share. The copies run on the first queue.
struct Leg {
    device: usize,
    /// Has no launch if C is not to be read.
    copy_out: Ready,
    multiply: Ready,
    copy_back: Ready,
}

pub(super) fn run(call: &GemmEx, workers: &[Worker], shares: &[Vec<Share>]) -> Result<Event> {
    let Worker { queue, station } = &workers[0];
    let mut staging = take_staging(call, &workers[0], shares)?;
    // Everything is compiled before anything is enqueued.
    let rounds = shares.iter().map(|shares| Round::prepare(call, workers, shares, &staging));
    let rounds: Vec<_> = rounds.collect::<Result<_>>()?;

    let earlier_uses: Vec<_> = staging.values_mut().flat_map(|x| x.busy_until.take()).collect();
    let after: Vec<_> = call.wait_for.iter().chain(&earlier_uses).collect();
    let mut last = queue.marker(&station.context, &after)?;
    for round in &rounds {
        last = round.enqueue(workers, last)?;
    }
    for lease in staging.into_values() {
        station.scratch.put_back(lease, queue, &last, true);
    }
    queue.flush()?;
    Ok(last)
}

/// A buffer for each of the other devices, from the first one's pool: it uses them first and last.
fn take_staging(
    call: &GemmEx,
    Worker { queue, station }: &Worker,
    shares: &[Vec<Share>],
) -> Result<BTreeMap<usize, Lease>> {
    let mut needed = BTreeMap::new();
    for Share { device, product } in shares.iter().flatten().filter(|share| share.device != 0) {
        let bytes = needed.entry(*device).or_insert(0);
        *bytes = (product.c.rows * product.c.cols * call.precision.element_bytes()).max(*bytes);
    }
    let after: Vec<_> = call.wait_for.iter().collect();
    let take = |bytes| station.scratch.take(&station.context, queue, &after, bytes);
    needed.into_iter().map(|(device, bytes)| Ok((device, take(bytes)?))).collect()
}

impl Round {
    fn prepare(
        call: &GemmEx,
        workers: &[Worker],
        shares: &[Share],
        staging: &BTreeMap<usize, Lease>,
    ) -> Result<Self> {
        let single = Batch::strided(1, [0; 3]);
        let copy = |from: Option<Matrix>, to: Matrix| {
            call::prepare(&workers[0].station, call.precision, |plan| {
                from.into_iter().for_each(|from| extra::copy(plan, Scalar::ONE, from, to));
                Ok(())
            })
        };
        let mut round = Self::default();
        for &Share { device, product } in shares {
            let Some(lease) = staging.get(&device) else {
                round.own = Some(call.prepare(&workers[0], product, &single)?);
                continue;
            };
            let staged = product.staged_in(Memory::Caller(lease.buffer.address()));
            round.legs.push(Leg {
                device,
                copy_out: copy((product.beta != Scalar::ZERO).then_some(product.c), staged.c)?,
                multiply: call.prepare(&workers[device], staged, &single)?,
                copy_back: copy(Some(staged.c), product.c)?,
            });
        }
        Ok(round)
    }

    /// `last` is the end of what came before on the first queue, and so is the result.
    fn enqueue(&self, workers: &[Worker], mut last: Event) -> Result<Event> {
        let on = |device: usize, ready: &Ready, after: &[&Event]| -> Result<Event> {
            let Worker { queue, station } = &workers[device];
            Ok(launch::enqueue(ready, station, queue, after, true)?.expect("it was asked for"))
        };
        for leg in &self.legs {
            last = on(0, &leg.copy_out, &[&last])?;
        }
        // OpenCL lets a queue wait for another's event only once that one has been flushed.
        workers[0].queue.flush()?;
        let mut results = Vec::new();
        for leg in &self.legs {
            results.push(on(leg.device, &leg.multiply, &[&last])?);
            workers[leg.device].queue.flush()?;
        }
        if let Some(own) = &self.own {
            last = on(0, own, &[&last])?;
            // Or it might not start until the others have finished.
            workers[0].queue.flush()?;
        }
        for (leg, result) in self.legs.iter().zip(&results) {
            last = on(0, &leg.copy_back, &[&last, result])?;
        }
        Ok(last)
    }
}
