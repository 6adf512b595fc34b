//! A matrix that the device needs whole. It travels in panels through pinned memory, so that the
//! host copies one while another is on the link.

use std::collections::VecDeque;
use std::mem::ManuallyDrop;

use opencl3::memory::Buffer;

use super::workspace::{LARGEST_TILE_BYTES, Slot, Workspace};
use crate::device::Queue;
use crate::failure::{Result, during};
use crate::host::Region;
use crate::number::Number;

const STAGES: usize = 3;

pub struct Whole {
    slot: Slot,
    workspace: Workspace,
}

impl Whole {
    /// The matrix is neither a band nor packed.
    pub fn send<T: Number>(queue: &Queue, matrix: Region<T>) -> Result<Self> {
        let [line, all] = [matrix.footprint.device_ld, matrix.footprint.device_len];
        queue.require_room::<T>(all)?;
        let panel = (LARGEST_TILE_BYTES / size_of::<T>()).clamp(line, all);
        let mut slot = Slot::new(queue, all * size_of::<T>())?;
        let mut workspace = Workspace::take(panel * size_of::<T>());
        let mut transfers = Vec::new();
        for (panel, offset) in panels(matrix, workspace.bytes) {
            let mut stage = workspace.take_stage(queue, STAGES)?;
            transfers.push(stage.upload(queue, panel, (&mut slot, offset))?);
            workspace.stages.push_back(stage);
        }
        transfers.iter().try_for_each(|x| x.wait()).map_err(during("copying a matrix"))?;
        Ok(Self { slot, workspace })
    }

    pub fn buffer<T>(&self) -> ManuallyDrop<Buffer<T>> {
        self.slot.buffer()
    }

    /// Brings back the matrix, or its leading part, and tells whether all of that is finite. The
    /// work on it must have ended.
    pub fn receive<T: Number>(mut self, queue: &Queue, matrix: Region<T>) -> Result<bool> {
        let (mut panels, mut under_way) = (panels(matrix, self.workspace.bytes), VecDeque::new());
        let mut is_finite = true;
        loop {
            for (panel, offset) in panels.by_ref().take(STAGES - under_way.len()) {
                let mut stage = self.workspace.take_stage(queue, 1)?;
                stage.download(queue, panel, (&mut self.slot, offset))?;
                under_way.push_back((panel, stage));
            }
            let Some((panel, mut stage)) = under_way.pop_front() else { break };
            is_finite &= panel.scatter_finite(stage.values(panel)?);
            self.workspace.stages.push_back(stage);
        }
        self.workspace.keep();
        Ok(is_finite)
    }
}

/// Each of at most so many bytes, with its offset on the device.
fn panels<T: Number>(matrix: Region<T>, bytes: usize) -> impl Iterator<Item = (Region<T>, usize)> {
    let (lines, ld) = (matrix.footprint.lines(), matrix.footprint.device_ld);
    let step = bytes / size_of::<T>() / ld;
    (0..lines)
        .step_by(step)
        .map(move |first| (matrix.panel(first..lines.min(first + step)), first * ld))
}
