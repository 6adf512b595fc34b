//! GEMM with free types, a fused epilogue, a wait list and several queues.

use std::fmt::Debug;

use opencl3::command_queue::CommandQueue;
use opencl3::event::Event;
use opencl3::memory::{Buffer, ClMem};

use super::element::sealed::Sealed;
use super::handles::{borrow_queue, describe, retain_event};
use super::{Storage, StridedMatrices};
use crate::arguments::{GemmStridedBatched, RawStrided};
use crate::cl::Queue;
use crate::error::{Error, Result};
use crate::gemm_ex::{GemmEx, Layer, RawTerm};
use crate::plan::fusion::Activation;
use crate::settings::Sgemm;
use crate::types::{Layout, Transpose};
use crate::view::ElementType;

/// Scales or a bias: consecutive elements, one for each row of C or for each column.
#[derive(Clone, Copy, Debug)]
pub struct Term<'a> {
    buffer: &'a dyn AnyBuffer,
    element: ElementType,
    /// The position of the first element.
    pub offset: usize,
    /// From one member of a batch to the next. With 0 they all share one vector.
    pub stride: usize,
}

trait AnyBuffer: ClMem + Debug + Sync {}

impl<T: Debug + Sync> AnyBuffer for Buffer<T> {}

impl<'a> Term<'a> {
    /// The elements at the start of `buffer`, which holds `f32`, `f16` or `bf16`.
    pub fn new<T: Storage>(buffer: &'a Buffer<T>) -> Self {
        Self { buffer, element: T::TYPE, offset: 0, stride: 0 }
    }
}

/// What [`gemm_ex`] takes beyond the product itself. Start from the default.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct GemmOptions<'a> {
    /// The work starts when all of these are complete.
    pub wait_for: &'a [&'a Event],
    /// `None` leaves it to the variable `OXBLAST_SGEMM`.
    pub sgemm: Option<Sgemm>,
    /// The speed of each queue's device, in any unit. `None` has it estimated.
    pub speeds: Option<&'a [f64]>,
    /// m values. They multiply the rows of op(A) op(B).
    pub row_scales: Option<Term<'a>>,
    /// n values.
    pub column_scales: Option<Term<'a>>,
    /// m values. Each is added to a whole row of C.
    pub row_bias: Option<Term<'a>>,
    /// n values.
    pub column_bias: Option<Term<'a>>,
    /// It comes last, before the rounding to C's type.
    pub activation: Option<Activation>,
}

/// C = activation(alpha scales op(A) op(B) + beta C + bias), for each of `batch_count` products.
///
/// The call is ordered like one on the first of `queues`. If there are more, they belong to one
/// context, and their devices share a single product that is large enough to gain. The event
/// completes when all of the work has.
///
/// # Errors
/// Types that do not go together or another bad argument, which changes no buffer, or a failure of
/// OpenCL.
pub fn gemm_ex<A: Storage, B: Storage, C: Storage>(
    queues: &[&CommandQueue],
    layout: Layout,
    a_transpose: Transpose,
    b_transpose: Transpose,
    m: usize,
    n: usize,
    k: usize,
    alpha: C::Scalar,
    a: StridedMatrices<'_, A>,
    b: StridedMatrices<'_, B>,
    beta: C::Scalar,
    c: StridedMatrices<'_, C>,
    batch_count: usize,
    options: GemmOptions<'_>,
) -> Result<Event> {
    let queues: Vec<_> = queues.iter().copied().map(borrow_queue).collect::<Result<_>>()?;
    let first = queues.first().ok_or(Error::NullQueue)?;
    let (a, b, c) = (raw(first, "a", a), raw(first, "b", b), raw(first, "c", c));
    let (alpha, beta) = (alpha.scalar(), beta.scalar());
    let given = [options.row_scales, options.column_scales, options.row_bias, options.column_bias];
    let terms = [0, 1, 2, 3].map(|position| {
        let Term { buffer, element, offset, stride } = given[position]?;
        let buffer = describe(first, Layer::TERM_NAMES[position], buffer);
        Some(RawTerm { buffer, element, offset, stride })
    });
    let arguments = GemmStridedBatched {
        layout,
        a_transpose,
        b_transpose,
        m,
        n,
        k,
        alpha,
        a,
        b,
        beta,
        c,
        batch_count,
    };
    let types = [A::TYPE, B::TYPE, C::TYPE];
    let call = GemmEx {
        layer: Layer { arguments, types, terms, activation: options.activation },
        sgemm: options.sgemm,
        wait_for: options.wait_for.iter().copied().map(retain_event).collect::<Result<_>>()?,
        speeds: options.speeds,
    };
    Ok(Event::new(call.run(&queues, true)?.expect("an event was asked for").into_raw()))
}

fn raw<T>(queue: &Queue, operand: &'static str, matrices: StridedMatrices<'_, T>) -> RawStrided {
    let StridedMatrices { buffer, offset, ld, stride } = matrices;
    RawStrided { buffer: describe(queue, operand, buffer), offset, ld, stride }
}
