//! Elements in host memory, laid out as the device sees them.

use crate::Precision;
use bytemuck::{cast_slice, cast_slice_mut};
use half::f16;
use num_complex::Complex64;

#[derive(Clone, Debug)]
pub struct HostBuffer {
    precision: Precision,
    length: usize,
    /// Wide words, so that elements of every precision are aligned.
    words: Vec<u128>,
}

/// Bit for bit, so that a NaN equals itself.
impl PartialEq for HostBuffer {
    fn eq(&self, other: &Self) -> bool {
        self.precision == other.precision && self.bytes() == other.bytes()
    }
}

impl HostBuffer {
    pub fn zeros(precision: Precision, length: usize) -> Self {
        Self { precision, length, words: vec![0; (length * precision.bytes()).div_ceil(16)] }
    }

    pub fn from_values(precision: Precision, values: &[Complex64]) -> Self {
        let mut buffer = Self::zeros(precision, values.len());
        for (position, &value) in values.iter().enumerate() {
            buffer.set(position, value);
        }
        buffer
    }

    /// Grows to `length` elements. The new ones are NaN that spoil any result that reads them.
    ///
    /// They signal, and differ from their neighbours, so that a stray update or copy changes their
    /// bits although it leaves a NaN.
    pub fn extend_with_nan(&mut self, length: usize) {
        let parts = self.precision.parts();
        self.words.resize((length * self.precision.bytes()).div_ceil(16), 0);
        for part in self.length * parts..length * parts {
            let payload = (1 + part % 251) as u8;
            match self.precision.real() {
                Precision::Half => self.view_mut::<u16>()[part] = 0x7C00 | u16::from(payload),
                Precision::Single => self.view_mut::<u32>()[part] = 0xFF << 23 | u32::from(payload),
                _ => self.view_mut::<u64>()[part] = 0x7FF << 52 | u64::from(payload),
            }
        }
        self.length = length;
    }

    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// The number of elements.
    pub fn length(&self) -> usize {
        self.length
    }

    pub fn bytes(&self) -> &[u8] {
        &cast_slice(&self.words)[..self.length * self.precision.bytes()]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut cast_slice_mut(&mut self.words)[..self.length * self.precision.bytes()]
    }

    pub fn get(&self, position: usize) -> Complex64 {
        if self.precision.is_complex() {
            Complex64::new(self.part(2 * position), self.part(2 * position + 1))
        } else {
            self.part(position).into()
        }
    }

    /// Rounds `value` into an element.
    pub fn set(&mut self, position: usize, value: Complex64) {
        self.set_real_part(position, value.re);
        if self.precision.is_complex() {
            self.set_part(2 * position + 1, value.im);
        }
    }

    pub fn set_real_part(&mut self, position: usize, value: f64) {
        self.set_part(position * self.precision.parts(), value);
    }

    /// An element of a buffer of 32-bit indices.
    pub fn index(&self, position: usize) -> u32 {
        cast_slice(self.bytes())[position]
    }

    pub fn set_index(&mut self, position: usize, index: usize) {
        self.view_mut()[position] = index as u32;
    }

    fn part(&self, part: usize) -> f64 {
        match self.precision.real() {
            Precision::Half => f16::from_bits(cast_slice(&self.words)[part]).to_f64(),
            Precision::Single => cast_slice::<_, f32>(&self.words)[part].into(),
            _ => cast_slice(&self.words)[part],
        }
    }

    fn set_part(&mut self, part: usize, value: f64) {
        match self.precision.real() {
            Precision::Half => self.view_mut()[part] = f16::from_f32(value as f32).to_bits(),
            Precision::Single => self.view_mut()[part] = value as f32,
            _ => self.view_mut()[part] = value,
        }
    }

    fn view_mut<T: bytemuck::Pod>(&mut self) -> &mut [T] {
        cast_slice_mut(&mut self.words)
    }
}
