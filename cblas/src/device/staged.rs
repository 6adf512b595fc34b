//! An operand's copy on the device.

use num_traits::Zero;
use opencl3::event::Event;
use opencl3::memory::Buffer;

use super::Queue;
use crate::failure::Result;
use crate::host::Region;
use crate::number::Number;

pub struct Staged<'a, T> {
    queue: &'a Queue,
    region: Region<T>,
    buffer: Buffer<T>,
}

impl Queue {
    pub fn send<T: Number>(&self, region: Region<T>) -> Result<Staged<'_, T>> {
        // Before the host gathers as much in its own memory.
        self.require_room::<T>(region.footprint.device_len)?;
        Ok(Staged { queue: self, region, buffer: region.read(|values| self.upload(values))? })
    }

    /// For an operand that is multiplied by `factor`. Neither BLAS nor oxblast reads it for a zero.
    pub fn send_for<T: Number>(
        &self,
        factor: impl Zero,
        region: Region<T>,
    ) -> Result<Staged<'_, T>> {
        if !factor.is_zero() {
            return self.send(region);
        }
        Ok(Staged { queue: self, region, buffer: self.allocate(region.footprint.device_len)? })
    }
}

impl<T: Number> Staged<'_, T> {
    pub fn array(&self) -> clblast::Array<'_, T> {
        clblast::Array::new(&self.buffer)
    }

    pub fn vector(&self) -> clblast::Vector<'_, T> {
        clblast::Vector::new(&self.buffer)
    }

    pub fn matrix(&self) -> clblast::Matrix<'_, T> {
        clblast::Matrix::new(&self.buffer, self.region.footprint.device_ld)
    }

    /// Waits for `done`, and brings the operand back to the host.
    pub fn fetch(&self, done: &Event) -> Result<()> {
        self.region.write(|values| self.queue.download(&self.buffer, done, values))
    }
}
