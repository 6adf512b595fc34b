//! Gives the peer CLBlast the parameters that its own tuner would have built into it.

use anyhow::{Context, Error, Result};
use opencl3::types::cl_device_id;
use oxblast_verify::{Library, Target};
use std::ffi::{CString, c_char, c_int};
use std::str::FromStr;

/// `CLBlastPrecisionSingle`.
const SINGLE: c_int = 32;

type OverrideParameters = unsafe extern "C" fn(
    cl_device_id,
    *const c_char,
    c_int,
    usize,
    *const *const c_char,
    *const usize,
) -> c_int;

/// Those of its `Xgemm` kernel in single precision.
#[derive(Clone)]
pub struct XgemmParameters {
    names: Vec<CString>,
    values: Vec<usize>,
}

impl XgemmParameters {
    pub fn apply(&self, library: &Library, target: &Target) -> Result<()> {
        let Library::Loaded(loaded) = library else { unreachable!("a peer is loaded by path") };
        let names: Vec<_> = self.names.iter().map(|name| name.as_ptr()).collect();
        // SAFETY: the type is that of clblast_c.h, and both arrays have the length that is given.
        let status = unsafe {
            loaded.get::<OverrideParameters>("CLBlastOverrideParameters")?(
                target.device.id(),
                c"Xgemm".as_ptr(),
                SINGLE,
                names.len(),
                names.as_ptr(),
                self.values.as_ptr(),
            )
        };
        library.outcome(status).context("CLBlast refuses the parameters")
    }
}

impl FromStr for XgemmParameters {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |pair: &str| {
            let (name, value) = pair.split_once('=')?;
            Some((CString::new(name).ok()?, value.parse::<usize>().ok()?))
        };
        let pairs = text
            .split_whitespace()
            .map(|pair| parse(pair).with_context(|| format!("`{pair}` is not NAME=NUMBER")));
        let (names, values) = pairs.collect::<Result<_>>()?;
        Ok(Self { names, values })
    }
}
