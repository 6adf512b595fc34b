//! The contents of a buffer. They repeat, so the host holds only a little of a large operand, and a
//! device makes the rest by copying.

use anyhow::Result;
use fastrand::Rng;
use oxblast_verify::{Complex64, HostBuffer, Inputs, Precision};

/// In elements. It is a prime, so that neighbouring rows and columns are never alike.
const PERIOD: usize = 65_521;

#[derive(Clone)]
pub struct Data {
    pub period: HostBuffer,
    pub length: usize,
}

/// A device's buffer. Offsets and lengths are in bytes, and the work may still be queued on return.
pub trait Fill {
    fn write_start(&mut self, bytes: &[u8]) -> Result<()>;
    fn copy_start(&mut self, length: usize, to: usize) -> Result<()>;
}

impl Data {
    /// Elements whose parts are uniform between `-scale` and `scale`.
    pub fn noise(
        precision: Precision,
        inputs: Inputs,
        length: usize,
        scale: f64,
        seed: u64,
    ) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut part = || inputs.round(scale * (2.0 * random.f64() - 1.0));
        let mut period = HostBuffer::zeros(precision, length.min(PERIOD));
        for position in 0..period.length() {
            period.set(position, Complex64::new(part(), part()));
        }
        Self { period, length }
    }

    pub fn bytes(&self) -> usize {
        self.length * self.period.precision().bytes()
    }

    pub fn get(&self, position: usize) -> Complex64 {
        self.period.get(position % self.period.length())
    }

    /// The data no longer repeats afterwards, and the host holds all of it.
    pub fn set(&mut self, position: usize, value: Complex64) {
        if self.period.length() < self.length {
            self.period = self.whole();
        }
        self.period.set(position, value);
    }

    pub fn conjugated(&self) -> Self {
        let mut period = self.period.clone();
        (0..period.length()).for_each(|at| period.set(at, self.period.get(at).conj()));
        Self { period, ..*self }
    }

    pub fn whole(&self) -> HostBuffer {
        let mut whole = HostBuffer::zeros(self.period.precision(), self.length);
        self.fill_host(&mut whole);
        whole
    }

    pub fn fill_host(&self, buffer: &mut HostBuffer) {
        let period = self.period.bytes();
        for repeat in buffer.bytes_mut().chunks_mut(period.len()) {
            repeat.copy_from_slice(&period[..repeat.len()]);
        }
    }

    /// Each copy doubles what is filled.
    pub fn fill(&self, buffer: &mut impl Fill) -> Result<()> {
        buffer.write_start(self.period.bytes())?;
        let mut filled = self.period.bytes().len();
        while filled < self.bytes() {
            buffer.copy_start(filled.min(self.bytes() - filled), filled)?;
            filled *= 2;
        }
        Ok(())
    }
}
