//! The safe Rust functions. Each only packs its arguments and calls `api::enqueue`.

use super::arguments::{construct, operand};
use super::table::{Kind, Parameter, Routine, Shape};
use super::text::{doc_comment, each};

pub fn generate(routines: &[Routine]) -> String {
    each(routines, function)
}

fn function(routine: &Routine) -> String {
    let (docs, name) = (doc_comment(&routine.docs), routine.snake_name());
    let parameters =
        each(&routine.parameters, |p| format!("{}: {}, ", p.name, parameter_type(p.kind)));
    let arguments = construct(routine, unpack);
    let bound = element_bound(routine);
    let (wait_docs, wait_parameter, waits) = match routine.is_extension {
        true => (
            "The work starts when all of `wait_for` are complete.\n/// ",
            "wait_for: &[&Event]",
            "wait_for",
        ),
        false => ("", "", "&[]"),
    };
    format!(
        "{docs}///
/// {wait_docs}The event completes when all of the work has.
///
/// # Errors
/// A bad argument, which changes no buffer, or a failure of OpenCL.
pub fn {name}<T: {bound}>(queue: &CommandQueue, {parameters}{wait_parameter}) -> Result<Event> {{
    enqueue({name:?}, T::PRECISION, {waits}, queue, |queue| Ok({arguments}))
}}
"
    )
}

/// The trait whose types are the routine's precisions.
fn element_bound(routine: &Routine) -> &'static str {
    let has = |precision: &str| routine.functions.iter().any(|f| f.precision == precision);
    match (has("Half"), has("Single"), has("ComplexSingle")) {
        (true, _, true) => "Element",
        (true, _, false) => "RealElement",
        (false, true, true) => "WideElement",
        (false, true, false) => "RealElement + WideElement",
        (false, false, _) => "ComplexElement",
    }
}

fn parameter_type(kind: Kind) -> &'static str {
    match kind {
        Kind::Enum(name) => name,
        Kind::Size => "usize",
        Kind::Scalar => "T",
        Kind::Real => "T::Real",
        Kind::Scalars => "&[T]",
        Kind::Operand { shape, .. } => match shape {
            Shape::Vector => "Vector<'_, T>",
            Shape::Matrix => "Matrix<'_, T>",
            Shape::Array => "Array<'_, T>",
            Shape::Index => "Array<'_, u32>",
            Shape::Vectors => "Vectors<'_, T>",
            Shape::Matrices => "Matrices<'_, T>",
            Shape::Strided => "StridedMatrices<'_, T>",
            Shape::Optional => "Option<Array<'_, T>>",
            Shape::Integers => "Array<'_, i32>",
            Shape::Pivots => "Pivots<'_>",
        },
    }
}

fn unpack(Parameter { name, kind }: &Parameter) -> String {
    match kind {
        Kind::Enum(_) | Kind::Size => name.to_string(),
        Kind::Scalar | Kind::Real => format!("{name}.scalar()"),
        Kind::Scalars => format!("scalars({name:?}, {name}, batch_count)?"),
        Kind::Operand { shape, .. } => {
            let buffer = format!("describe(queue, {name:?}, {name}.buffer)");
            let given = operand(*shape, &buffer, |field| match field {
                "offsets" => {
                    format!("list(\"{name}.offsets\", {name}.offsets, batch_count)?.into()")
                }
                _ => format!("{name}.{field}"),
            });
            if *shape == Shape::Optional { format!("{name}.map(|{name}| {given})") } else { given }
        }
    }
}
