//! A layer in cuBLASLt, with the algorithm that its heuristic chooses.

use super::Runner;
use super::bound::Bound;
use super::cuda::{Loaded, Memory, Runtime};
use anyhow::{Result, ensure};
use oxblast_verify::layer::{Format, Layer, LayerCase, Stored};
use std::borrow::Cow;

const WORKSPACE_BYTES: usize = 32 << 20;

const COMPUTE_32F: usize = 68;
const COMPUTE_32I: usize = 72;
/// Attributes of a product, and of the preferences for the heuristic.
const TRANSPOSES: [usize; 2] = [3, 4];
const EPILOGUE: usize = 7;
const BIAS_POINTER: usize = 8;
const MAX_WORKSPACE_BYTES: usize = 1;

/// It has a bias only for the rows of a column-major C and in its type, and no scales.
pub fn has(layer: &Layer) -> bool {
    let Layer { terms: [row_scales, column_scales, row_bias, column_bias], formats, .. } = *layer;
    let is_plain = !(row_scales || column_scales || column_bias || layer.is_row_major);
    let has_types = (formats[0] == Format::Int8) == (formats[2] == Format::Int32)
        && !formats[1].has_blocks()
        && (!row_bias || formats[4] == formats[2]);
    is_plain && has_types && layer.batch == 1 && layer.gap == 0 && epilogue(layer).is_some()
}

/// Its GELU is the one with tanh.
fn epilogue(layer: &Layer) -> Option<u32> {
    let activation = *[Some(0), Some(2), None, Some(32)].get(layer.activation)?;
    Some((activation? | if layer.terms[2] { 4 } else { 0 }).max(1))
}

fn data_type(format: Format) -> usize {
    match format {
        Format::Half => 2,
        Format::Bfloat16 => 14,
        Format::Int8 => 3,
        Format::Int32 => 10,
        _ => 0,
    }
}

/// A call, with what its addresses point to.
pub struct Ready<'a> {
    runtime: &'a Runtime,
    call: Bound,
    /// A, B, C, the workspace and any bias.
    buffers: Vec<Memory<'a>>,
    _scalars: Box<[[u8; 4]; 2]>,
    _algorithm: Box<[u64; 12]>,
    _descriptors: Descriptors<'a>,
}

/// Each with the name of its kind.
struct Descriptors<'a> {
    library: &'a Loaded,
    made: Vec<(&'static str, usize)>,
}

pub fn prepare<'a>(
    library: &'a Loaded,
    runtime: &'a Runtime,
    handle: usize,
    case: &LayerCase,
) -> Result<Ready<'a>> {
    let (layer, [a, b, c]) = (&case.layer, &case.matrices);
    let a = if a.format == b.format { Cow::Borrowed(a) } else { Cow::Owned(a.converted(b.format)) };
    let matrices = [&*a, b, c];
    let mut buffers: Vec<_> =
        matrices.iter().map(|x| runtime.upload_bytes(&x.bytes)).collect::<Result<_>>()?;
    buffers.push(runtime.allocate(WORKSPACE_BYTES)?);
    buffers
        .extend(case.terms[2].as_ref().map(|bias| runtime.upload_bytes(&bias.bytes)).transpose()?);
    let addresses: Vec<_> = buffers.iter().map(|memory| memory.pointer as usize).collect();

    let is_integer = c.format == Format::Int32;
    let (compute, scalar) =
        if is_integer { (COMPUTE_32I, c.format) } else { (COMPUTE_32F, Format::Single) };
    let mut made = Descriptors { library, made: Vec::new() };
    let product = made.create("MatmulDesc", &[compute, data_type(scalar)])?;
    for (attribute, is_transposed) in TRANSPOSES.into_iter().zip(layer.transposes) {
        made.set(product, attribute, u32::from(is_transposed))?;
    }
    made.set(product, EPILOGUE, epilogue(layer).expect("`has` said so"))?;
    addresses.get(4).into_iter().try_for_each(|&bias| made.set(product, BIAS_POINTER, bias))?;
    let [a_layout, b_layout, c_layout] = matrices.map(|x| made.layout(x));
    let [a_layout, b_layout, c_layout] = [a_layout?, b_layout?, c_layout?];
    let preference = made.create("MatmulPreference", &[])?;
    made.set(preference, MAX_WORKSPACE_BYTES, WORKSPACE_BYTES as u64)?;

    // The heuristic's result starts with the algorithm.
    let (mut algorithm, mut found) = (Box::new([0; 12]), 0);
    let result = [1, algorithm.as_mut_ptr() as usize, &raw mut found as usize];
    let asked = [handle, product, a_layout, b_layout, c_layout, c_layout, preference];
    made.call("cublasLtMatmulAlgoGetHeuristic", &[&asked[..], &result].concat())?;
    ensure!(found == 1_i32, "cuBLASLt has no algorithm for it");

    let bits =
        |x: f64| if is_integer { (x as i32).to_ne_bytes() } else { (x as f32).to_ne_bytes() };
    let scalars = Box::new([case.alpha, case.beta].map(bits));
    let [alpha, beta] = scalars.each_ref().map(|bytes| bytes.as_ptr() as usize);
    let words = [
        &[handle, product, alpha, addresses[0], a_layout, addresses[1], b_layout, beta][..],
        &[addresses[2], c_layout].repeat(2),
        &[algorithm.as_ptr() as usize, addresses[3], WORKSPACE_BYTES, 0],
    ];
    // SAFETY: these are the documented arguments, and `Ready` keeps what they point to.
    let call = unsafe { Bound::new(library, "cublasLtMatmul", &words.concat()) }?;
    Ok(Ready {
        runtime,
        call,
        buffers,
        _scalars: scalars,
        _algorithm: algorithm,
        _descriptors: made,
    })
}

impl Descriptors<'_> {
    fn call(&self, name: &str, arguments: &[usize]) -> Result<()> {
        // SAFETY: each caller in this file gives the function's documented arguments.
        unsafe { Bound::new(self.library, name, arguments) }?.call()
    }

    fn create(&mut self, kind: &'static str, arguments: &[usize]) -> Result<usize> {
        let mut made = 0;
        self.call(
            &format!("cublasLt{kind}Create"),
            &[&[&raw mut made as usize], arguments].concat(),
        )?;
        self.made.push((kind, made));
        Ok(made)
    }

    fn layout(
        &mut self,
        &Stored { format, extent: [cols, rows], ld, .. }: &Stored,
    ) -> Result<usize> {
        self.create("MatrixLayout", &[data_type(format), rows, cols, ld])
    }

    fn set<T>(&self, descriptor: usize, attribute: usize, value: T) -> Result<()> {
        let (kind, _) = self.made.iter().find(|x| x.1 == descriptor).expect("it was made here");
        let arguments = [descriptor, attribute, &raw const value as usize, size_of::<T>()];
        self.call(&format!("cublasLt{kind}SetAttribute"), &arguments)
    }
}

impl Drop for Descriptors<'_> {
    fn drop(&mut self) {
        for (kind, descriptor) in &self.made {
            let _ = self.call(&format!("cublasLt{kind}Destroy"), &[*descriptor]);
        }
    }
}

impl Runner for Ready<'_> {
    fn run(&mut self, calls: u32) -> Result<()> {
        (0..calls).try_for_each(|_| self.call.call())?;
        self.runtime.wait()
    }

    fn read_output(&mut self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        self.buffers[2].read(offset, bytes)
    }
}
