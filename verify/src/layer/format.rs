//! The types of a layer's operands, as bytes.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use fastrand::Rng;
use half::{bf16, f16};

/// Each has the number of its `OxBlastType`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Half = 1,
    Bfloat16,
    Single,
    Int8,
    Int32,
    Q4_0,
    Q8_0,
}

use Format::*;

pub const BLOCK_WEIGHTS: usize = 32;

impl Format {
    pub const FLOATS: [Self; 3] = [Single, Half, Bfloat16];
    const ALL: [Self; 7] = [Single, Half, Bfloat16, Int8, Int32, Q4_0, Q8_0];

    pub fn has_blocks(self) -> bool {
        matches!(self, Q4_0 | Q8_0)
    }

    /// The bytes that offsets and strides count.
    pub fn unit(self) -> usize {
        if self.has_blocks() { 1 } else { self.bytes(1) }
    }

    /// Of so many values in a line.
    pub fn bytes(self, count: usize) -> usize {
        match self {
            Int8 => count,
            Half | Bfloat16 => 2 * count,
            Single | Int32 => 4 * count,
            Q4_0 => count / BLOCK_WEIGHTS * 18,
            Q8_0 => count / BLOCK_WEIGHTS * 34,
        }
    }

    /// No input is larger.
    pub fn magnitude(self) -> f64 {
        if self == Int8 { 128.0 } else { 1.0 }
    }

    /// The nearest value of a C.
    pub fn round(self, value: f64) -> f64 {
        match self {
            Half => f16::from_f64(value).to_f64(),
            Bfloat16 => bf16::from_f64(value).to_f64(),
            Single => (value as f32).into(),
            _ => value,
        }
    }

    /// Fills a line with random values. The scales of blocks are powers of two, so that their
    /// weights are exact in every type of float.
    pub fn fill(self, line: &mut [u8], random: &mut Rng) {
        match self {
            Int8 => random.fill(line),
            Q4_0 | Q8_0 => {
                random.fill(line);
                let largest = if self == Q4_0 { 1.0 / 8.0 } else { 1.0 / 128.0 };
                for block in line.chunks_mut(self.bytes(BLOCK_WEIGHTS)) {
                    let scale = largest * [1.0, -1.0, 0.5, -0.25][random.usize(..4)];
                    block[..2].copy_from_slice(&f16::from_f32(scale).to_le_bytes());
                }
            }
            _ => {
                for element in line.chunks_mut(self.unit()) {
                    self.encode(2.0 * random.f64() - 1.0, element);
                }
            }
        }
    }

    /// For a float, or for an int32, which gets a million times `value`.
    pub fn encode(self, value: f64, to: &mut [u8]) {
        match self {
            Half => to.copy_from_slice(&f16::from_f32(value as f32).to_ne_bytes()),
            Bfloat16 => to.copy_from_slice(&bf16::from_f32(value as f32).to_ne_bytes()),
            Single => to.copy_from_slice(&(value as f32).to_ne_bytes()),
            _ => to.copy_from_slice(&((1e6 * value) as i32).to_ne_bytes()),
        }
    }

    /// Value `i` of the line that starts where `line` does.
    pub fn decode(self, line: &[u8], i: usize) -> f64 {
        fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
            *bytes.first_chunk().expect("the line has this value")
        }
        let (at, within) = (&line[self.bytes(i)..], i % BLOCK_WEIGHTS);
        let scale = || f16::from_le_bytes(first(at)).to_f64();
        match self {
            Half => f16::from_ne_bytes(first(at)).to_f64(),
            Bfloat16 => bf16::from_ne_bytes(first(at)).to_f64(),
            Single => f32::from_ne_bytes(first(at)).into(),
            Int8 => at[0].cast_signed().into(),
            Int32 => i32::from_ne_bytes(first(at)).into(),
            Q4_0 if within < 16 => scale() * (f64::from(at[2 + within] % 16) - 8.0),
            Q4_0 => scale() * (f64::from(at[2 + within - 16] / 16) - 8.0),
            Q8_0 => scale() * f64::from(at[2 + within].cast_signed()),
        }
    }
}

impl Display for Format {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|format| format.to_string() == text).ok_or_else(|| {
            format!("`{text}` is none of {}", Self::ALL.map(|format| format.to_string()).join(", "))
        })
    }
}
