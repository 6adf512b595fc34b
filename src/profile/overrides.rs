//! The parameters that programs set for CLBlast's kernels. They describe kernels that we do not
//! have, so they are checked and remembered, and change neither results nor speed.

use std::collections::{BTreeMap, HashMap};

use parking_lot::Mutex;

use crate::error::{Error, Result};
use crate::types::Precision;

pub type Parameters = Vec<(&'static str, usize)>;

/// Each of CLBlast's kernels, with its parameters and a set of values that CLBlast would accept.
#[rustfmt::skip]
const KERNELS: &[(&str, &[(&str, usize)])] = &[
    ("Copy", &[("COPY_DIMX", 8), ("COPY_DIMY", 8), ("COPY_VW", 1), ("COPY_WPT", 1)]),
    ("Pad", &[("PAD_DIMX", 8), ("PAD_DIMY", 8), ("PAD_WPTX", 1), ("PAD_WPTY", 1)]),
    ("Transpose", &[("TRA_DIM", 8), ("TRA_PAD", 0), ("TRA_SHUFFLE", 0), ("TRA_WPT", 1)]),
    ("Padtranspose", &[("PADTRA_PAD", 0), ("PADTRA_TILE", 8), ("PADTRA_WPT", 1)]),
    ("Invert", &[("INTERNAL_BLOCK_SIZE", 16), ("LOCALPAD", 0), ("TMMWGSX", 4), ("TMMWGSY", 4)]),
    ("Xaxpy", &[("VW", 1), ("WGS", 64), ("WPT", 1)]),
    ("Xdot", &[("WGS1", 64), ("WGS2", 64)]),
    ("Xger", &[("WGS1", 8), ("WGS2", 8), ("WPT", 1)]),
    ("Xgemv", &[("WGS1", 64), ("WPT1", 1)]),
    ("XgemvFast", &[("VW2", 1), ("WGS2", 64), ("WPT2", 1)]),
    ("XgemvFastRot", &[("VW3", 1), ("WGS3", 16), ("WPT3", 16)]),
    ("Xgemm", &[
        ("GEMMK", 0), ("KREG", 1), ("KWG", 16), ("KWI", 2), ("MDIMA", 8), ("MDIMC", 8), ("MWG", 32),
        ("NDIMB", 8), ("NDIMC", 8), ("NWG", 32), ("SA", 1), ("SB", 1), ("STRM", 0), ("STRN", 0),
        ("VWM", 1), ("VWN", 1),
    ]),
    ("XgemmDirect", DIRECT_GEMM),
    ("Xconvgemm", DIRECT_GEMM),
    ("GemmRoutine", &[("XGEMM_MIN_INDIRECT_SIZE", 0)]),
    ("TrsvRoutine", &[("TRSV_BLOCK_SIZE", 32)]),
];

#[rustfmt::skip]
const DIRECT_GEMM: &[(&str, usize)] = &[
    ("KWID", 2), ("MDIMAD", 8), ("MDIMCD", 8), ("NDIMBD", 8), ("NDIMCD", 8), ("PADA", 1), ("PADB", 1),
    ("VWMD", 1), ("VWND", 1), ("WGD", 16),
];

/// By the address of the device, the kernel and the precision.
static OVERRIDES: Mutex<BTreeMap<(usize, &str, i32), Parameters>> = Mutex::new(BTreeMap::new());

/// Remembers a value for each of the kernel's parameters. Other names are ignored.
pub fn store(
    device: usize,
    kernel: &str,
    precision: Precision,
    given: &HashMap<String, usize>,
) -> Result<()> {
    let (kernel, defaults) = find(kernel)?;
    let value_of = |&(parameter, _): &(&'static str, usize)| match given.get(parameter) {
        Some(&value) => Ok((parameter, value)),
        None => Err(Error::MissingParameter { kernel, parameter }),
    };
    let parameters = defaults.iter().map(value_of).collect::<Result<_>>()?;
    OVERRIDES.lock().insert((device, kernel, precision as i32), parameters);
    Ok(())
}

pub fn retrieve(device: usize, kernel: &str, precision: Precision) -> Result<Parameters> {
    let (kernel, defaults) = find(kernel)?;
    Ok(OVERRIDES
        .lock()
        .get(&(device, kernel, precision as i32))
        .cloned()
        .unwrap_or_else(|| defaults.to_vec()))
}

fn find(kernel: &str) -> Result<(&'static str, &'static [(&'static str, usize)])> {
    let found = KERNELS.iter().find(|(name, _)| *name == kernel);
    found.copied().ok_or_else(|| Error::UnknownKernel(kernel.to_owned()))
}
