//! Runs the steps. While a kernel works, the next tiles go up and finished ones come down.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::schedule::{self, Step, Tile, TileId};
use super::workspace::{Completion, LARGEST_TILE_BYTES, Slot, Stage, Workspace, enqueue_barrier};
use super::{Problem, kernel};
use crate::device::{self, Owned, Queue};
use crate::failure::{Failure, Result, during};
use crate::host::{LINE_ALIGNMENT, Region};
use crate::number::Number;

/// How many tiles may be on their way to the host, and to the device.
const DOWNLOADS: usize = 2;
const UPLOADS: usize = 2;
/// Three for a step, and as many for the next.
const FEWEST_SLOTS: usize = 6;
/// What stays allocated on the device between calls, if that is a small share of its memory.
const MAX_IDLE_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq)]
pub enum OnFailure {
    /// Puts back what C held, if that was an input. It takes a copy of C. A result that is not
    /// finite is a failure too, so that the host does the call and raises its floating-point flags.
    Restore,
    Abandon,
}

struct Pipeline<'a, T: Number> {
    queue: &'a Queue,
    problem: &'a Problem<T>,
    on_failure: OnFailure,
    workspace: Workspace,
    /// How many slots there may be.
    capacity: usize,
    resident: BTreeMap<TileId, Slot>,
    /// The numbers of the steps that are yet to use each tile.
    uses: BTreeMap<TileId, VecDeque<usize>>,
    /// The commands since the last download began.
    unchecked: Vec<Completion>,
    downloads: VecDeque<Download>,
    /// What finished tiles have overwritten, if a failure must undo that.
    overwritten: Option<Vec<(Region<T>, Vec<T>)>>,
}

struct Download {
    tile: Tile,
    stage: Stage,
    /// Not every driver fails a read for the work that it waited for.
    earlier: Vec<Completion>,
}

pub fn compute<T: Number>(problem: &Problem<T>, on_failure: OnFailure) -> Result<()> {
    if problem.changes_nothing() {
        return Ok(());
    }
    device::run(|queue| {
        let steps = schedule::steps(problem, largest_edge::<T>(queue));
        let mut pipeline = Pipeline::new(queue, problem, &steps, on_failure);
        for (number, step) in steps.iter().enumerate() {
            pipeline.launch(step)?;
            let (c, next) = (step.tiles[2], steps.get(number + 1));
            if next.is_none_or(|next| next.tiles[2].id != c.id) {
                pipeline.start_download(c)?;
            }
            pipeline.retire(step);
        }
        pipeline.finish()
    })
}

/// Half of the device's memory is left to oxblast's scratch and to other programs.
fn budget(queue: &Queue) -> u64 {
    queue.memory / 2
}

fn largest_edge<T>(queue: &Queue) -> usize {
    let bytes = (LARGEST_TILE_BYTES as u64)
        .min(queue.largest_buffer)
        .min(budget(queue) / FEWEST_SLOTS as u64);
    1 << (bytes as usize / size_of::<T>()).isqrt().max(LINE_ALIGNMENT).ilog2()
}

impl<'a, T: Number> Pipeline<'a, T> {
    fn new(
        queue: &'a Queue,
        problem: &'a Problem<T>,
        steps: &[Step<T>],
        on_failure: OnFailure,
    ) -> Self {
        let (mut uses, mut elements) = (BTreeMap::<_, VecDeque<_>>::new(), 0);
        for (number, step) in steps.iter().enumerate() {
            for tile in step.tiles {
                uses.entry(tile.id).or_default().push_back(number);
                elements = elements.max(tile.on_device(problem.layout).device_len);
            }
        }
        let workspace = Workspace::take(elements * size_of::<T>());
        let must_restore = on_failure == OnFailure::Restore && !problem.beta.is_zero();
        Self {
            queue,
            problem,
            on_failure,
            capacity: FEWEST_SLOTS.max((budget(queue) / workspace.bytes as u64) as usize),
            workspace,
            resident: BTreeMap::new(),
            uses,
            unchecked: Vec::new(),
            downloads: VecDeque::new(),
            overwritten: must_restore.then(Vec::new),
        }
    }

    fn launch(&mut self, step: &Step<T>) -> Result<()> {
        for (tile, factor) in step.tiles.into_iter().zip([step.alpha, step.alpha, step.beta]) {
            if !self.resident.contains_key(&tile.id) {
                let mut slot = self.free_slot()?;
                if !factor.is_zero() {
                    self.upload(tile, &mut slot)?;
                }
                self.resident.insert(tile.id, slot);
            }
        }
        let layout = self.problem.layout;
        let slots = step.tiles.map(|tile| &self.resident[&tile.id]);
        enqueue_barrier(self.queue, slots)?;
        let buffers = slots.map(Slot::buffer);
        let matrices = std::array::from_fn(|i| {
            clblast::Matrix::new(&*buffers[i], step.tiles[i].on_device(layout).device_ld)
        });
        let done = Arc::new(Owned::new(kernel::launch(self.queue, layout, step, matrices)?));
        for tile in step.tiles {
            self.resident.entry(tile.id).and_modify(|slot| slot.last_command = Some(done.clone()));
        }
        self.unchecked.push(done);
        self.queue.flush().map_err(during("starting the work"))
    }

    /// Frees the slots of the tiles that no later step needs.
    fn retire(&mut self, step: &Step<T>) {
        for Tile { id, .. } in step.tiles {
            let uses = self.uses.entry(id).or_default();
            uses.pop_front();
            if uses.is_empty() {
                self.workspace.slots.extend(self.resident.remove(&id));
            }
        }
    }

    fn free_slot(&mut self) -> Result<Slot> {
        let free = &mut self.workspace.slots;
        // The slots that were freed last are still at work, and an upload would wait for them.
        let all_are_busy = free.len() < 3 && free.iter().all(|slot| slot.last_command.is_some());
        if all_are_busy && free.len() + self.resident.len() < self.capacity {
            return Slot::new(self.queue, self.workspace.bytes);
        }
        // Belady's rule. It spares the current step's tiles, and the host has all the others.
        let evict = || {
            let needed_last = *self.resident.keys().max_by_key(|id| self.uses[id].front())?;
            self.resident.remove(&needed_last)
        };
        Ok(free.pop_front().or_else(evict).expect("there is room for a step"))
    }

    fn free_stage(&mut self) -> Result<Stage> {
        self.workspace.take_stage(self.queue, UPLOADS + DOWNLOADS - self.downloads.len())
    }

    fn upload(&mut self, tile: Tile, slot: &mut Slot) -> Result<()> {
        // A solved tile may be evicted, and needed again, before it has reached the host.
        while self.downloads.iter().any(|download| download.tile.id == tile.id) {
            self.finish_download()?;
        }
        let mut stage = self.free_stage()?;
        self.unchecked.push(stage.upload(self.queue, tile.region(self.problem)?, (slot, 0))?);
        self.workspace.stages.push_back(stage);
        Ok(())
    }

    fn start_download(&mut self, tile: Tile) -> Result<()> {
        if self.downloads.len() == DOWNLOADS {
            self.finish_download()?;
        }
        let mut stage = self.free_stage()?;
        let slot = self.resident.get_mut(&tile.id).expect("it was just computed");
        stage.download(self.queue, tile.region(self.problem)?, (slot, 0))?;
        let earlier = std::mem::take(&mut self.unchecked);
        self.downloads.push_back(Download { tile, stage, earlier });
        Ok(())
    }

    fn finish_download(&mut self) -> Result<()> {
        let Download { tile, mut stage, earlier } =
            self.downloads.pop_front().expect("one is under way");
        let region = tile.region(self.problem)?;
        if let Some(overwritten) = &mut self.overwritten {
            overwritten.push((region, region.to_vec()?));
        }
        earlier
            .iter()
            .try_for_each(|event| event.wait())
            .map_err(during("computing the result"))?;
        if !region.scatter_finite(stage.values(region)?) && self.on_failure == OnFailure::Restore {
            return Err(Failure::NotFinite);
        }
        self.workspace.stages.push_front(stage);
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        while !self.downloads.is_empty() {
            self.finish_download()?;
        }
        self.overwritten = None;
        let mut workspace = std::mem::take(&mut self.workspace);
        let idle_bytes = MAX_IDLE_BYTES.min(self.queue.memory / 16);
        workspace.slots.truncate(idle_bytes as usize / workspace.bytes);
        workspace.slots.iter_mut().for_each(|slot| slot.last_command = None);
        workspace.keep();
        Ok(())
    }
}

impl<T: Number> Drop for Pipeline<'_, T> {
    fn drop(&mut self) {
        for (region, values) in self.overwritten.iter().flatten() {
            region.scatter(values);
        }
    }
}
