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

/// A buffer for some of the devices, by their positions.
type Leases = BTreeMap<usize, Lease>;

pub(super) fn run(call: &GemmEx, workers: &[Worker], shares: &[Vec<Share>]) -> Result<Event> {
    // Everything is compiled and allocated before anything is enqueued.
    let staged = shares.iter().flatten().filter(|share| share.device != 0).map(|share| {
        let Matrix { rows, cols, .. } = share.product.c;
        (share.device, rows * cols * call.precision.element_bytes())
    });
    let mut staging = take_largest(call, workers, staged)?;
    let rounds = shares.iter().map(|shares| Round::prepare(call, workers, shares, &staging));
    let rounds: Vec<_> = rounds.collect::<Result<_>>()?;
    let mut scratch = take_largest(call, workers, rounds.iter().flat_map(Round::scratch_bytes))?;

    let Worker { queue, station } = &workers[0];
    let leases = staging.values_mut().chain(scratch.values_mut());
    let earlier_uses: Vec<_> = leases.flat_map(|lease| lease.busy_until.take()).collect();
    let after: Vec<_> = call.wait_for.iter().chain(&earlier_uses).collect();
    let mut last = queue.marker(&station.context, &after)?;
    for round in &rounds {
        last = round.enqueue(workers, &scratch, last)?;
    }
    for (device, lease) in staging.into_iter().chain(scratch) {
        workers[device].station.scratch.put_back(lease, queue, &last, true);
    }
    queue.flush()?;
    Ok(last)
}

/// For each device, the most bytes that any round `needs`. They are leased to the first queue,
/// where all the work begins and ends.
fn take_largest(
    call: &GemmEx,
    workers: &[Worker],
    needs: impl Iterator<Item = (usize, usize)>,
) -> Result<Leases> {
    let mut largest = BTreeMap::new();
    for (device, bytes) in needs.filter(|&(_, bytes)| bytes > 0) {
        largest.insert(device, largest.get(&device).map_or(bytes, |&other| bytes.max(other)));
    }
    let after: Vec<_> = call.wait_for.iter().collect();
    let take = |(device, bytes): (usize, usize)| {
        let station = &workers[device].station;
        Ok((device, station.scratch.take(&station.context, workers[0].queue, &after, bytes)?))
    };
    largest.into_iter().map(take).collect()
}

impl Round {
    fn prepare(
        call: &GemmEx,
        workers: &[Worker],
        shares: &[Share],
        staging: &Leases,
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

    /// Each product's device and need. The copies have none.
    fn scratch_bytes(&self) -> impl Iterator<Item = (usize, usize)> {
        let legs = self.legs.iter().map(|leg| (leg.device, &leg.multiply));
        let all = self.own.iter().map(|own| (0, own)).chain(legs);
        all.map(|(device, ready)| (device, ready.plan.scratch_bytes))
    }

    /// `last` is the end of what came before on the first queue, and so is the result.
    fn enqueue(&self, workers: &[Worker], scratch: &Leases, mut last: Event) -> Result<Event> {
        let on = |device: usize, ready: &Ready, after: &[&Event]| -> Result<Event> {
            let Worker { queue, station } = &workers[device];
            let scratch = scratch.get(&device).map(|lease| &lease.buffer);
            let done =
                launch::enqueue_with_scratch(ready, &station.context, queue, after, scratch, true)?;
            Ok(done.expect("it was asked for"))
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
