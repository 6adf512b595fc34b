//! One function for each family of routines, in every precision. Each checks its operands in
//! Netlib's order, takes Netlib's quick returns, and has oxblast do the rest. Those of level 3 and
//! of LAPACK only describe their work, which may yet go to the host.
//!
//! Where the routines of a family differ only in oxblast's function, that is the `kernel` argument.
#![allow(clippy::too_many_arguments, reason = "the signatures are those of BLAS")]

mod cl;
pub mod elementwise;
pub mod extra;
pub mod lapack;
pub mod level2;
pub mod level3;
pub mod reductions;
pub mod rotations;
pub mod updates;

use num_traits::Num;

use crate::device::{self, Queue, Staged};
use crate::failure::Result;
use crate::host::Region;
use crate::number::Number;

/// output = alpha (a product of the inputs) + beta output, where `kernel` does that on the device.
/// An operand whose scalar is 0 is not read, and a call that would change nothing does nothing.
fn accumulate<T: Number, const INPUTS: usize>(
    alpha: impl Num + Copy + Send,
    inputs: [Region<T>; INPUTS],
    beta: impl Num + Send,
    output: Region<T>,
    kernel: impl FnOnce(&Queue, [&Staged<T>; INPUTS], &Staged<T>) -> cl::Done + Send,
) -> Result<()> {
    if output.footprint.is_empty() || alpha.is_zero() && beta.is_one() {
        return Ok(());
    }
    device::run(move |queue| {
        let inputs = inputs.into_iter().map(|input| queue.send_for(alpha, input));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let output = queue.send_for(beta, output)?;
        let done = kernel(queue, std::array::from_fn(|index| &inputs[index]), &output)?;
        queue.fetch(done, [&output])
    })
}
