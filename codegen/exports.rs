//! The C functions. Each only packs its arguments and calls `ffi::boundary`.

use super::arguments::{construct, operand};
use super::table::{CType, Enum, Function, Kind, Parameter, Routine, Shape};
use super::text::{doc_comment, each};

const QUEUE_AND_EVENT: &str = "queue: *mut cl_command_queue, event: *mut cl_event";

/// C may pass any number for an enum, so they cross as integers.
pub fn aliases(enums: &[Enum]) -> String {
    each(enums, |e| format!("{}pub type CLBlast{} = c_int;\n", doc_comment(&e.docs), e.name))
}

pub fn functions(routines: &[Routine]) -> String {
    let mut text = String::new();
    for routine in routines {
        for function in &routine.functions {
            text += &export(routine, function);
            if routine.name == "Gemm" {
                text += &gemm_with_temp_buffer(routine, function);
                text += &gemm_temp_buffer_size(routine, function);
            }
        }
    }
    text
}

fn export(routine: &Routine, Function { name, precision }: &Function) -> String {
    let (wait_parameters, waits) = match routine.is_extension {
        true => ("wait_count: usize, wait_list: *const cl_event, ", "wait_count, wait_list"),
        false => ("", "0, null()"),
    };
    let parameters = declare(&routine.c_arguments(), precision) + wait_parameters + QUEUE_AND_EVENT;
    let arguments = construct(routine, unpack);
    let body = format!(
        "enqueue({name:?}, Precision::{precision}, ({waits}), queue, event, |queue| Ok({arguments}))"
    );
    c_function(&routine.docs, name, &parameters, &body)
}

fn gemm_with_temp_buffer(gemm: &Routine, Function { name, precision }: &Function) -> String {
    let docs = format!("The same as {name}. The temporary buffer is not used, and may be null.");
    let parameters =
        declare(&gemm.c_arguments(), precision) + QUEUE_AND_EVENT + ", temp_buffer: cl_mem";
    let forwarded = each(gemm.c_arguments(), |(name, _)| name + ", ");
    let body = format!("let _ = temp_buffer; {name}({forwarded}queue, event)");
    c_function(&[&docs], &format!("{name}WithTempBuffer"), &parameters, &body)
}

fn gemm_temp_buffer_size(gemm: &Routine, Function { name, precision }: &Function) -> String {
    let docs =
        format!("The bytes that {name}WithTempBuffer needs from the caller, which are none.");
    let name = name.replace("gemm", "GemmTempBufferSize");
    let mut shape = gemm.c_arguments();
    shape.retain(|(_, c_type)| matches!(c_type, CType::Enum(_) | CType::Size));
    let parameters =
        declare(&shape, precision) + "queue: *mut cl_command_queue, temp_buffer_size: *mut usize";
    let body = format!(
        "let _ = (m, n, k, a_offset, a_ld, b_offset, b_ld, c_offset, c_ld); \
         gemm_temp_buffer_size({name:?}, Precision::{precision}, layout, \
         [a_transpose, b_transpose], queue, temp_buffer_size)"
    );
    c_function(&[&docs], &name, &parameters, &body)
}

fn c_function(docs: &[&str], name: &str, parameters: &str, body: &str) -> String {
    format!(
        "{}#[unsafe(no_mangle)]
pub unsafe extern \"C\" fn {name}({parameters}) -> CLBlastStatusCode {{
    // SAFETY: the caller keeps the contract of the C API, which is all that this needs.
    unsafe {{ {body} }}
}}
",
        doc_comment(docs)
    )
}

fn declare(arguments: &[(String, CType)], precision: &str) -> String {
    let (scalar, real) = match precision {
        "Half" => ("cl_half", "cl_half"),
        "Single" => ("f32", "f32"),
        "Double" => ("f64", "f64"),
        "ComplexSingle" => ("cl_float2", "f32"),
        _ => ("cl_double2", "f64"),
    };
    each(arguments, |(name, c_type)| match c_type {
        CType::Enum(enumeration) => format!("{name}: CLBlast{enumeration}, "),
        CType::Size => format!("{name}: usize, "),
        CType::Sizes => format!("{name}: *const usize, "),
        CType::Scalar => format!("{name}: {scalar}, "),
        CType::Real => format!("{name}: {real}, "),
        CType::Scalars => format!("{name}: *const {scalar}, "),
        CType::Buffer { .. } => format!("{name}: cl_mem, "),
    })
}

fn unpack(Parameter { name, kind }: &Parameter) -> String {
    match kind {
        Kind::Enum(_) => format!("enumeration({name:?}, {name})?"),
        Kind::Size => name.to_string(),
        Kind::Scalar | Kind::Real => format!("{name}.scalar()"),
        Kind::Scalars => format!("scalars({name:?}, {name}, batch_count)?"),
        Kind::Operand { shape, .. } => {
            let buffer = format!("queue.describe({name:?}, {name}_buffer)");
            let given = operand(*shape, &buffer, |field| match field {
                "offsets" => {
                    format!("list(\"{name}_offsets\", {name}_offsets, batch_count)?.into()")
                }
                "inc" => format!("{name}_inc.cast_signed()"),
                _ => format!("{name}_{field}"),
            });
            match shape {
                Shape::Optional => format!("(!{name}_buffer.is_null()).then(|| {given})"),
                _ => given,
            }
        }
    }
}
