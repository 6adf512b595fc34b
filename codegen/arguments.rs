//! One struct of arguments for each routine, which is what the core takes.

use super::table::{Kind, Parameter, Routine, Shape};
use super::text::{doc_comment, each};

pub fn structs(routines: &[Routine]) -> String {
    each(routines, |routine| {
        let fields =
            each(&routine.parameters, |p| format!("    pub {}: {},\n", p.name, field_type(p.kind)));
        let docs = doc_comment(&routine.docs);
        let lifetime = if fields.contains("<'a>") { "<'a>" } else { "" };
        format!("{docs}#[derive(Debug)]\npub struct {}{lifetime} {{\n{fields}}}\n", routine.name)
    })
}

/// A table of the routines with their precisions and a maker of made-up arguments.
pub fn samples(routines: &[Routine]) -> String {
    let rows = each(routines, |routine| {
        let precisions = each(&routine.functions, |f| format!("Precision::{}, ", f.precision));
        let arguments = construct(routine, |Parameter { name, kind }| match kind {
            Kind::Enum(_) => "sampler.choice()".to_owned(),
            Kind::Size => "sampler.size".to_owned(),
            Kind::Scalar | Kind::Real => "SCALAR".to_owned(),
            Kind::Scalars => "Scalars::ComplexDouble(&SCALARS[..sampler.size])".to_owned(),
            Kind::Operand { shape, .. } => {
                operand(*shape, &format!("sampler.buffer({name:?})"), |field| {
                    format!("sampler.{field}()")
                })
            }
        });
        format!("    (&[{precisions}], |sampler| Box::new({arguments})),\n")
    });
    format!("const SAMPLES: &[(&[Precision], MakeSample)] = &[\n{rows}];\n")
}

/// An expression that builds the routine's struct from an expression for each parameter.
pub fn construct(routine: &Routine, value: impl Fn(&Parameter) -> String) -> String {
    let fields = each(&routine.parameters, |parameter| field(parameter.name, &value(parameter)));
    format!("arguments::{} {{ {fields}}}", routine.name)
}

/// An expression that builds an operand from one for its buffer and one for each other field.
pub fn operand(shape: Shape, buffer: &str, value: impl Fn(&str) -> String) -> String {
    let fields = each(shape.fields(), |name| field(name, &value(name)));
    format!("arguments::{} {{ buffer: {buffer}, {fields}}}", operand_type(shape))
}

fn field(name: &str, value: &str) -> String {
    if name == value { format!("{name}, ") } else { format!("{name}: {value}, ") }
}

fn field_type(kind: Kind) -> &'static str {
    match kind {
        Kind::Enum(name) => name,
        Kind::Size => "usize",
        Kind::Scalar | Kind::Real => "Scalar",
        Kind::Scalars => "Scalars<'a>",
        Kind::Operand { shape: Shape::Vectors, .. } => "RawVectors<'a>",
        Kind::Operand { shape: Shape::Matrices, .. } => "RawMatrices<'a>",
        Kind::Operand { shape: Shape::Optional, .. } => "Option<RawArray>",
        Kind::Operand { shape, .. } => operand_type(shape),
    }
}

fn operand_type(shape: Shape) -> &'static str {
    match shape {
        Shape::Vector => "RawVector",
        Shape::Matrix => "RawMatrix",
        Shape::Array | Shape::Index | Shape::Optional | Shape::Integers => "RawArray",
        Shape::Pivots => "RawPivots",
        Shape::Vectors => "RawVectors",
        Shape::Matrices => "RawMatrices",
        Shape::Strided => "RawStrided",
    }
}
