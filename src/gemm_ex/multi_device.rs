//! Runs the shares of one product on several queues.
//!
//! No buffer on a card is ever used by another. Intel's driver would wait on the host and move it
//! whole, even if it is read-only, and move it back for the next call. So operands travel in pieces
//! through two buffers in the host's memory: while a helper fetches one, the first device fills the
//! other. It does that on the buffers' own queues, so that it can compute meanwhile.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::commands::Commands;
use super::commands::Resource::{self, Device, HostBuffer};
use crate::cache::{QueueState, Scratch, Workspace};
use crate::call::Options;
use crate::cl::Event;
use crate::error::Result;
use crate::plan::gemm;
use crate::plan::gemm::shares::{Round, Share, staging};
use crate::types::Precision;
use crate::view::{Matrix, Memory};

const HOST_BUFFERS: usize = 2;

/// Turns rounds into commands.
struct Builder<'a> {
    commands: Commands<'a>,
    /// By the position of the helper's queue.
    staging: BTreeMap<usize, Arc<Scratch>>,
    pieces_so_far: usize,
}

pub(super) fn run(
    all_queues: &[QueueState],
    precision: Precision,
    options: Options,
    mut rounds: Vec<Round>,
) -> Result<Event> {
    let queues = &renumber(all_queues, &mut rounds);
    let shares = || rounds.iter().flat_map(|round| &round.shares);
    // Everything is compiled and allocated before anything is enqueued.
    let mut workspace = Workspace::new(queues, options.wait_list);
    let mut staging = BTreeMap::new();
    for device in 1..queues.len() {
        let needs = shares().filter(|x| x.helper.device == device).map(Share::staging_bytes);
        staging.insert(device, workspace.for_staging(device, needs.fold(0, usize::max))?);
    }
    let mut commands = Commands::new(queues, precision, options);
    let travelling = shares().filter(|share| share.helper.link_bytes_per_ns.is_some());
    if let Some(&Share { helper, product, .. }) =
        travelling.max_by_key(|share| share.helper.most_staging_bytes)
    {
        for _ in 0..HOST_BUFFERS {
            commands.host_buffers.push(workspace.on_host(staging::piece_bytes(&helper))?);
        }
        let uses: Vec<_> = (0..HOST_BUFFERS).map(HostBuffer).collect();
        commands.launch(0, &uses, move |plan| {
            staging::claim_inputs(plan, product);
            Ok(())
        })?;
    }
    let mut builder = Builder { commands, staging, pieces_so_far: 0 };
    rounds.iter().try_for_each(|round| builder.add_round(round))?;
    let done = builder.commands.enqueue(&mut workspace)?;
    workspace.finish(Some(&done)).map(|()| done)
}

/// The first queue and those that have a share. The shares get their positions among these.
fn renumber<'a>(queues: &[QueueState<'a>], rounds: &mut [Round]) -> Vec<QueueState<'a>> {
    let shares = rounds.iter_mut().flat_map(|round| &mut round.shares);
    let devices: Vec<_> = shares.map(|share| &mut share.helper.device).collect();
    let used: BTreeSet<_> = devices.iter().map(|device| **device).chain([0]).collect();
    devices.into_iter().for_each(|device| *device = used.range(..*device).count());
    used.into_iter().map(|device| queues[device]).collect()
}

impl Builder<'_> {
    /// The first device adds every result, so its last command comes after all others.
    fn add_round(&mut self, Round { own, shares }: &Round) -> Result<()> {
        if let Some(own) = *own {
            self.commands.launch(0, &[], move |plan| gemm::gemm(plan, own))?;
        }
        shares.iter().try_for_each(|share| self.compute(share))?;
        shares.iter().try_for_each(|share| self.collect(share))
    }

    fn compute(&mut self, share @ Share { helper, product, has_a }: &Share) -> Result<()> {
        let staged = share.staged_in(address_of(&self.staging[&helper.device]));
        if helper.link_bytes_per_ns.is_some() {
            let a = (!has_a).then_some((product.a, staged.a));
            for (original, copy) in a.into_iter().chain([(product.b, staged.b)]) {
                for [from, to] in staging::pieces(original, copy, staging::piece_bytes(helper)) {
                    let (host, on_host) = self.next_host_buffer(from);
                    self.commands.copy(&[host], from, on_host);
                    self.commands.copy(&[Device(helper.device), host], on_host, to);
                }
            }
        }
        self.commands.launch(helper.device, &[], move |plan| gemm::gemm(plan, staged))
    }

    fn collect(&mut self, share @ &Share { helper, product, .. }: &Share) -> Result<()> {
        let result = share.staged_in(address_of(&self.staging[&helper.device])).c;
        let add = |commands: &mut Commands, source, from, to| {
            commands.launch(0, &[source], move |plan| {
                staging::add(plan, from, product.beta, to);
                Ok(())
            })
        };
        if helper.link_bytes_per_ns.is_none() {
            return add(&mut self.commands, Device(helper.device), result, product.c);
        }
        for [from, to] in staging::pieces(result, product.c, staging::piece_bytes(&helper)) {
            let (host, on_host) = self.next_host_buffer(from);
            self.commands.copy(&[Device(helper.device), host], from, on_host);
            add(&mut self.commands, host, on_host, to)?;
        }
        Ok(())
    }

    /// The one whose turn it is, and the place of `piece` in it.
    fn next_host_buffer(&mut self, piece: Matrix) -> (Resource, Matrix) {
        let (turn, Matrix { element, rows, cols, .. }) = (self.pieces_so_far % HOST_BUFFERS, piece);
        self.pieces_so_far += 1;
        let memory = address_of(&self.commands.host_buffers[turn]);
        (HostBuffer(turn), Matrix::column_major(memory, element, 0, [rows, cols], rows))
    }
}

fn address_of(scratch: &Scratch) -> Memory {
    Memory::Caller(scratch.buffer.address())
}
