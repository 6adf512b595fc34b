//! `OxBlastGemmEx`, and its arguments as C has them.

use std::ffi::c_int;
use std::mem::{self, offset_of};
use std::slice;

use opencl3::types::{cl_command_queue, cl_event, cl_mem};

use super::boundary::guard;
use super::decode::{array, enumeration, events, null_pointer};
use super::{CLBlastLayout, CLBlastPrecision, CLBlastStatusCode, CLBlastTranspose};
use crate::arguments::{GemmStridedBatched, RawStrided};
use crate::cl::Queue;
use crate::error::{Error, Result};
use crate::gemm_ex::{GemmEx, Layer, RawTerm};
use crate::plan::fusion::Activation::*;
use crate::settings::Sgemm;
use crate::types::{Precision, Scalar};
use crate::view::ElementType::{self, *};

const KNOWN_BYTES: usize = size_of::<OxBlastGemmArguments>();
/// The size of the struct in the first release.
const FEWEST_BYTES: usize = offset_of!(OxBlastGemmArguments, a_type);
/// No release will need more, so a larger `size` is a mistake.
const MAX_ARGUMENTS_BYTES: usize = 4096;

/// What both A and B hold.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum OxBlastInputs {
    /// Elements of the type that precision names.
    OxBlastInputsLikeC = 0,
    /// IEEE half precision.
    OxBlastInputsHalf = 1,
    /// bfloat16, the upper 16 bits of a float.
    OxBlastInputsBfloat16 = 2,
}

/// What one operand holds.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum OxBlastType {
    /// As the field's comment says.
    OxBlastTypeDefault = 0,
    OxBlastTypeHalf = 1,
    OxBlastTypeBfloat16 = 2,
    OxBlastTypeSingle = 3,
    /// For A and B together.
    OxBlastTypeInt8 = 4,
    /// For the C of int8 inputs.
    OxBlastTypeInt32 = 5,
    /// GGUF's blocks along k, for A or B. Its offset, ld and stride count bytes.
    OxBlastTypeQ4_0 = 6,
    OxBlastTypeQ8_0 = 7,
}

/// What is applied to each element of C before it is rounded.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum OxBlastActivation {
    OxBlastActivationNone = 0,
    OxBlastActivationRelu = 1,
    /// With the error function, as in BERT and PyTorch.
    OxBlastActivationGelu = 2,
    /// With tanh, as in GPT-2 and Gemma.
    OxBlastActivationGeluTanh = 3,
    OxBlastActivationSilu = 4,
}

/// How inputs in single precision are multiplied.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum OxBlastSgemm {
    /// As the variable OXBLAST_SGEMM says, and else in fp32.
    OxBlastSgemmDefault = 0,
    /// In fp32.
    OxBlastSgemmFp32 = 1,
    /// On tensor cores, from three narrow parts of each value, where that is faster.
    OxBlastSgemmSplit = 2,
}

/// One matrix, or one for each member of a batch. Its numbers count elements, or bytes of blocks.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct OxBlastMatrices {
    pub buffer: cl_mem,
    pub offset: usize,
    pub ld: usize,
    /// From one member to the next; a negative one walks backwards. Not used if there is only one.
    pub stride: usize,
}

/// Consecutive elements, one for each row of C or for each column. A null buffer means none.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct OxBlastVectors {
    pub buffer: cl_mem,
    pub offset: usize,
    /// From one member of a batch to the next. With 0 they all share one vector.
    pub stride: usize,
}

/// The arguments of OxBlastGemmEx. Start from zeros: later releases may add fields at the end,
/// for which 0 will mean what happens now.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct OxBlastGemmArguments {
    /// sizeof(OxBlastGemmArguments).
    pub size: usize,
    /// That of C, unless c_type says otherwise. With any OxBlastType it is single or half.
    pub precision: CLBlastPrecision,
    /// An OxBlastInputs.
    pub inputs: c_int,
    /// An OxBlastSgemm.
    pub sgemm: c_int,
    pub layout: CLBlastLayout,
    pub a_transpose: CLBlastTranspose,
    pub b_transpose: CLBlastTranspose,
    pub m: usize,
    pub n: usize,
    pub k: usize,
    /// 1 for a single product.
    pub batch_count: usize,
    pub a: OxBlastMatrices,
    pub b: OxBlastMatrices,
    pub c: OxBlastMatrices,
    pub wait_count: usize,
    /// The work starts when all of these events are complete.
    pub wait_list: *const cl_event,
    /// The speed of each queue's device, in any unit. If null, it is estimated.
    pub speeds: *const f64,
    /// The scalars are rounded to fp32, unless C is in double precision.
    pub alpha: f64,
    pub alpha_imaginary: f64,
    pub beta: f64,
    pub beta_imaginary: f64,
    /// Each an OxBlastType. The defaults are given by inputs and precision.
    pub a_type: c_int,
    pub b_type: c_int,
    pub c_type: c_int,
    /// An OxBlastType. The default is fp32.
    pub scales_type: c_int,
    /// An OxBlastType. The default is the type of C.
    pub bias_type: c_int,
    /// An OxBlastActivation.
    pub activation: c_int,
    /// m values. They multiply the rows of op(A) op(B).
    pub row_scales: OxBlastVectors,
    /// n values.
    pub column_scales: OxBlastVectors,
    /// m values. Each is added to a whole row of C.
    pub row_bias: OxBlastVectors,
    /// n values.
    pub column_bias: OxBlastVectors,
}

// Padding at the end could hide a later release's field from `size`.
const _: () = assert!(
    offset_of!(OxBlastGemmArguments, column_bias) + size_of::<OxBlastVectors>() == KNOWN_BYTES
);

/// C = activation(alpha scales op(A) op(B) + beta C + bias), for each member of a batch. The call
/// is ordered like one on the first of the queues.
///
/// If there are more, they belong to one context, and their devices share a single product that is
/// large enough to gain. The event may be null, and covers all of the work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn OxBlastGemmEx(
    arguments: *const OxBlastGemmArguments,
    queue_count: usize,
    queues: *const cl_command_queue,
    event: *mut cl_event,
) -> CLBlastStatusCode {
    // SAFETY: the caller's contract. There is an event only if the caller gave a place for it.
    guard("OxBlastGemmEx", || unsafe {
        let queues =
            array(queues, queue_count).filter(|x| !x.is_empty()).ok_or(Error::NullQueue)?;
        let queues: Vec<_> = queues.iter().map(|&x| Queue::borrow(x)).collect::<Result<_>>()?;
        if let Some(done) = decode(read(arguments)?, &queues)?.run(&queues, !event.is_null())? {
            event.write(done.into_raw());
        }
        Ok(())
    })
}

/// Takes the struct of any release, as long as it asks for nothing that this one lacks.
unsafe fn read(arguments: *const OxBlastGemmArguments) -> Result<OxBlastGemmArguments> {
    // SAFETY: the pointer is null, or to a struct that starts with its size.
    unsafe {
        let size = *arguments.cast::<usize>().as_ref().ok_or_else(|| null_pointer("arguments"))?;
        if size != FEWEST_BYTES && !(KNOWN_BYTES..=MAX_ARGUMENTS_BYTES).contains(&size) {
            let text = format!("size is {size}, and must be sizeof(OxBlastGemmArguments)");
            return Err(Error::InvalidValue(text));
        }
        let (known, later) =
            slice::from_raw_parts(arguments.cast::<u8>(), size).split_at(size.min(KNOWN_BYTES));
        if later.iter().any(|&byte| byte != 0) {
            let text = "the arguments set a field that needs a later release of oxblast";
            return Err(Error::InvalidValue(text.into()));
        }
        let mut whole: OxBlastGemmArguments = mem::zeroed();
        known.as_ptr().copy_to((&raw mut whole).cast(), known.len());
        Ok(whole)
    }
}

unsafe fn decode<'a>(given: OxBlastGemmArguments, queues: &[Queue]) -> Result<GemmEx<'a>> {
    let matrices = |operand, OxBlastMatrices { buffer, offset, ld, stride }| {
        // SAFETY: the caller's contract.
        RawStrided { buffer: unsafe { queues[0].describe(operand, buffer) }, offset, ld, stride }
    };
    // SAFETY: the caller's contract.
    let (wait_for, speeds) =
        unsafe { (events(given.wait_list, given.wait_count)?, array(given.speeds, queues.len())) };
    let types @ [.., output] = types_of(&given)?;
    let scales = element_type("scales_type", given.scales_type)?.unwrap_or(F32);
    let bias = element_type("bias_type", given.bias_type)?.unwrap_or(output);
    let vectors = [given.row_scales, given.column_scales, given.row_bias, given.column_bias];
    let terms = [0, 1, 2, 3].map(|position| {
        let OxBlastVectors { buffer, offset, stride } = vectors[position];
        (!buffer.is_null()).then(|| RawTerm {
            // SAFETY: the caller's contract.
            buffer: unsafe { queues[0].describe(Layer::TERM_NAMES[position], buffer) },
            element: [scales, bias][position / 2],
            offset,
            stride,
        })
    });
    let arguments = GemmStridedBatched {
        layout: enumeration("layout", given.layout)?,
        a_transpose: enumeration("a_transpose", given.a_transpose)?,
        b_transpose: enumeration("b_transpose", given.b_transpose)?,
        m: given.m,
        n: given.n,
        k: given.k,
        alpha: Scalar::new(given.alpha, given.alpha_imaginary),
        a: matrices("a", given.a),
        b: matrices("b", given.b),
        beta: Scalar::new(given.beta, given.beta_imaginary),
        c: matrices("c", given.c),
        batch_count: given.batch_count,
    };
    let activation = option("activation", given.activation, &[Relu, Gelu, GeluTanh, Silu])?;
    Ok(GemmEx {
        layer: Layer { arguments, types, terms, activation },
        sgemm: option("sgemm", given.sgemm, &[Sgemm::Fp32, Sgemm::Split])?,
        wait_for,
        speeds,
    })
}

/// Those of A, B and C.
fn types_of(given: &OxBlastGemmArguments) -> Result<[ElementType; 3]> {
    let usual = enumeration::<Precision>("precision", given.precision)?.element();
    let inputs = option("inputs", given.inputs, &[F16, Bf16])?;
    let c = element_type("c_type", given.c_type)?;
    if c.is_some() && !usual.is_narrow_float() {
        return Err(Error::InvalidValue("c_type needs a precision of single or half".into()));
    }
    let (a, b) = (element_type("a_type", given.a_type)?, element_type("b_type", given.b_type)?);
    Ok([a.or(inputs), b.or(inputs), c].map(|element| element.unwrap_or(usual)))
}

fn element_type(name: &str, value: c_int) -> Result<Option<ElementType>> {
    option(name, value, &[F16, Bf16, F32, I8, I32, Q4_0, Q8_0])
}

/// An enum in which 0 stands for no choice.
fn option<T: Copy>(name: &str, value: c_int, choices: &[T]) -> Result<Option<T>> {
    match usize::try_from(value) {
        Ok(0) => Ok(None),
        Ok(number) if number <= choices.len() => Ok(Some(choices[number - 1])),
        _ => {
            let text = format!("{name} is {value}, and must be from 0 to {}", choices.len());
            Err(Error::InvalidValue(text))
        }
    }
}
