//! A function of one of CUDA's libraries, with all its arguments.

use super::cuda::{Loaded, succeeded};
use anyhow::Result;
use std::ffi::c_int;

const MOST_ARGUMENTS: usize = 24;

pub struct Bound {
    name: String,
    function: Function,
    words: [usize; MOST_ARGUMENTS],
}

/// These libraries take only integers and addresses. On every system that has CUDA, each of them
/// gets a register or a word of the stack, and a function ignores those after its own. So one
/// signature serves for all.
#[rustfmt::skip]
type Function = unsafe extern "C" fn(
    usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize,
    usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize,
) -> c_int;

impl Bound {
    /// # Safety
    /// The function takes these arguments, and what they point to outlives the result's calls.
    pub unsafe fn new(library: &Loaded, name: &str, arguments: &[usize]) -> Result<Self> {
        let mut words = [0; MOST_ARGUMENTS];
        words[..arguments.len()].copy_from_slice(arguments);
        // SAFETY: as `Function` explains.
        Ok(Self { name: name.into(), function: unsafe { library.function(name) }?, words })
    }

    pub fn call(&self) -> Result<()> {
        let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x] = self.words;
        // SAFETY: the caller of `new` has vouched for the arguments.
        succeeded(&self.name, unsafe {
            (self.function)(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
        })
    }
}
