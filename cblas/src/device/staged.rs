//! An operand's copy on the device.

use num_traits::Zero;
use opencl3::event::Event;
use opencl3::memory::Buffer;

use super::{Owned, Queue};
use crate::failure::Result;
use crate::host::{Region, zeros};
use crate::number::Number;

pub struct Staged<T> {
    region: Region<T>,
    buffer: Owned<Buffer<T>>,
}

impl Queue {
    pub fn send<T: Number>(&self, region: Region<T>) -> Result<Staged<T>> {
        // Before the host gathers as much in its own memory.
        self.require_room::<T>(region.footprint.device_len)?;
        Ok(Staged { region, buffer: region.read(|values| self.upload(values))? })
    }

    /// For an operand that is multiplied by `factor`. Neither BLAS nor oxblast reads it for a zero.
    pub fn send_for<T: Number>(&self, factor: impl Zero, region: Region<T>) -> Result<Staged<T>> {
        if !factor.is_zero() {
            return self.send(region);
        }
        Ok(Staged { region, buffer: self.allocate(region.footprint.device_len)? })
    }

    /// Waits for `done`, and brings the outputs back to the host: all of them, or nothing.
    pub fn fetch<T: Number, const N: usize>(
        &self,
        done: Event,
        outputs: [&Staged<T>; N],
    ) -> Result<()> {
        let done = Owned::new(done);
        let results = outputs.iter().map(|output| self.values_of(output, &done));
        for (output, values) in outputs.iter().zip(results.collect::<Result<Vec<_>>>()?) {
            output.region.scatter(&values);
        }
        Ok(())
    }

    /// What the work behind `done` leaves in an operand's copy.
    pub fn values_of<T: Number>(&self, staged: &Staged<T>, done: &Event) -> Result<Vec<T>> {
        let mut values = zeros(staged.region.footprint.device_len)?;
        self.download(&staged.buffer, done, &mut values).map(|()| values)
    }
}

impl<T: Number> Staged<T> {
    pub fn array(&self) -> clblast::Array<'_, T> {
        clblast::Array::new(&self.buffer)
    }

    pub fn vector(&self) -> clblast::Vector<'_, T> {
        clblast::Vector::new(&self.buffer)
    }

    pub fn matrix(&self) -> clblast::Matrix<'_, T> {
        clblast::Matrix::new(&self.buffer, self.region.footprint.device_ld)
    }
}
