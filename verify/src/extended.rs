//! A GEMM as `OxBlastGemmEx` takes it.

use crate::{Arguments, HostBuffer, Precision, Value, layer};
use clblast::ffi::{OxBlastGemmArguments, OxBlastInputs, OxBlastMatrices};
use half::{bf16, f16};
use opencl3::types::cl_mem;
use std::ptr::null;

/// What A and B hold on the device. On the host they are always like C.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Inputs {
    LikeC,
    Half,
    Bfloat16,
}

impl Inputs {
    pub const ALL: [Self; 3] = [Self::LikeC, Self::Half, Self::Bfloat16];

    pub fn exist_for(self, precision: Precision) -> bool {
        self == Self::LikeC || precision == Precision::Single
    }

    /// The nearest value that they can hold.
    pub fn round(self, value: f64) -> f64 {
        match self {
            Self::LikeC => value,
            Self::Half => f16::from_f64(value).to_f64(),
            Self::Bfloat16 => bf16::from_f64(value).to_f64(),
        }
    }

    /// The buffers of A and B as the device gets them, or none if that is as they are.
    pub fn narrow_operands(self, arguments: &Arguments, buffers: &[HostBuffer]) -> Vec<HostBuffer> {
        let bits: fn(f64) -> u16 = match self {
            Self::LikeC => return Vec::new(),
            Self::Half => |value| f16::from_f64(value).to_bits(),
            Self::Bfloat16 => |value| bf16::from_f64(value).to_bits(),
        };
        let narrowed = |operand| {
            let wide = &buffers[arguments.buffer(operand)];
            let mut narrow = HostBuffer::zeros(Precision::Half, wide.length());
            for (position, bytes) in narrow.bytes_mut().chunks_exact_mut(2).enumerate() {
                bytes.copy_from_slice(&bits(wide.get(position).re).to_ne_bytes());
            }
            narrow
        };
        ["a", "b"].map(narrowed).into()
    }

    /// From the arguments of GEMM or its strided batch. If the inputs are narrow, `buffers` ends
    /// with those for A and B.
    pub fn gemm_arguments(
        self,
        precision: Precision,
        given: &Arguments,
        buffers: &[cl_mem],
    ) -> OxBlastGemmArguments {
        let size_or = |name: &str, otherwise| match given.get(name) {
            Some(&Value::Size(size)) => size,
            _ => otherwise,
        };
        let matrices = |operand: &str, from_end: usize| OxBlastMatrices {
            buffer: match self {
                Self::Half | Self::Bfloat16 if from_end > 0 => buffers[buffers.len() - from_end],
                _ => buffers[given.buffer(operand)],
            },
            offset: given.size(&format!("{operand}_offset")),
            ld: given.size(&format!("{operand}_ld")),
            stride: size_or(&format!("{operand}_stride"), 0),
        };
        let (alpha, beta) = (given.scalar("alpha"), given.scalar("beta"));
        OxBlastGemmArguments {
            size: size_of::<OxBlastGemmArguments>(),
            precision: precision.in_library() as i32,
            inputs: match self {
                Self::LikeC => OxBlastInputs::OxBlastInputsLikeC,
                Self::Half => OxBlastInputs::OxBlastInputsHalf,
                Self::Bfloat16 => OxBlastInputs::OxBlastInputsBfloat16,
            } as i32,
            sgemm: 0,
            layout: given.choice("layout"),
            a_transpose: given.choice("a_transpose"),
            b_transpose: given.choice("b_transpose"),
            m: given.size("m"),
            n: given.size("n"),
            k: given.size("k"),
            batch_count: size_or("batch_count", 1),
            alpha: alpha.re,
            alpha_imaginary: alpha.im,
            beta: beta.re,
            beta_imaginary: beta.im,
            a: matrices("a", 2),
            b: matrices("b", 1),
            c: matrices("c", 0),
            wait_count: 0,
            wait_list: null(),
            speeds: null(),
            ..layer::no_arguments()
        }
    }
}
