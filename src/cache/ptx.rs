//! NVIDIA's OpenCL compiler cannot aim at sm_90a, which Hopper's fastest instructions need. But its
//! binaries are PTX text. So those instructions pass through it as comments, and are restored here.

use crate::cl::{Context, Device, Program};
use crate::error::{Error, Result};
use crate::plan::Source;
use crate::types::StatusCode;

/// As in `kernels/gemm/nvidia/sm_90a.cl`.
const MARK: &str = "//sm_90a ";

/// The program to use in place of `built`, which was compiled from `source`.
pub fn finish(
    built: Program,
    source: &Source,
    context: &Context,
    device: &Device,
    options: &str,
) -> Result<Program> {
    if !source.files.iter().any(|file| file.contains(MARK)) {
        return Ok(built);
    }
    let kernel = source.name;
    let failure =
        |log| Error::Build { kernel, code: StatusCode::OpenCLBuildProgramFailure as i32, log };
    let ptx = built.binary(device).ok().and_then(|binary| for_sm_90a(&binary));
    let ptx = ptx.ok_or_else(|| failure("its binary is not PTX for sm_90".to_owned()))?;
    let program = Program::from_binary(context, device, ptx.as_bytes())
        .map_err(|error| failure(error.to_string()))?;
    program.build(device, options, kernel)?;
    Ok(program)
}

fn for_sm_90a(binary: &[u8]) -> Option<String> {
    let (head, rest) = str::from_utf8(binary).ok()?.split_once(".target sm_90")?;
    let body = rest.strip_prefix('a').unwrap_or(rest);
    body.contains(MARK).then(|| format!("{head}.target sm_90a{}", body.replace(MARK, "")))
}

#[cfg(test)]
mod tests {
    use super::for_sm_90a;

    #[test]
    fn restores_the_marked_lines() {
        let ptx = b".target sm_90, texmode_independent\n// kept\n\t//sm_90a wgmma.fence;\n";
        let expected = ".target sm_90a, texmode_independent\n// kept\n\twgmma.fence;\n";
        assert_eq!(for_sm_90a(ptx).as_deref(), Some(expected));
    }

    /// Such a program would run, and do nothing.
    #[test]
    fn refuses_a_binary_in_which_the_lines_are_lost() {
        for binary in [&b"\x7fELF\xff"[..], b".target sm_90\n", b".target sm_89\n//sm_90a x;"] {
            assert_eq!(for_sm_90a(binary), None);
        }
    }
}
