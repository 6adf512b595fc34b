//! Writes, from the routine table, the code that turns named arguments into C calls.

use oxblast_codegen::table::{self, CType, Function, Kind, Routine, Shape};
use std::{env, fs, path::Path};

/// The routines that CBLAS lacks, even with OpenBLAS's additions.
const BEYOND_CBLAS: &str =
    "Sum Max Min Had Im2col Col2im Convgemm AxpyBatched GemmBatched GemmStridedBatched";

/// The Rust type of one C argument, and the expression that gives its value.
type Argument = (&'static str, String);

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let routines = table::routines();
    let write = |file: &str, code: String| {
        fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join(file), code).unwrap();
    };
    write("clblast_callers.rs", match_on_name(&routines, clblast_entry));
    write("cblas_callers.rs", match_on_name(&routines, cblas_entry));
    write("for_each_routine.rs", for_each_routine(&routines));
}

fn match_on_name(routines: &[Routine], entry: fn(&Routine, &Function) -> Option<String>) -> String {
    let mut code = String::from("match name {\n");
    for routine in routines {
        for function in &routine.functions {
            if let Some(entry) = entry(routine, function) {
                code += &format!("{:?} => Some({entry}),\n", function.name);
            }
        }
    }
    code + "_ => None,\n}\n"
}

fn clblast_entry(routine: &Routine, function: &Function) -> Option<String> {
    let (element, real) = scalar_types(function);
    let argument = |(name, c_type): (String, CType)| match c_type {
        CType::Enum(_) => ("c_int", format!("call.arguments.choice({name:?})")),
        CType::Size => ("usize", format!("call.arguments.size({name:?})")),
        CType::Scalar => (element, format!("call.arguments.scalar_in_c({name:?})")),
        CType::Real => (real, format!("call.arguments.scalar_in_c({name:?})")),
        CType::Sizes | CType::Scalars | CType::Buffer { .. } => {
            ("*const c_void", format!("call.pointer({name:?})"))
        }
    };
    let mut arguments: Vec<Argument> = routine.c_arguments().into_iter().map(argument).collect();
    if routine.is_extension {
        arguments.push(("usize", "call.wait_list.len()".into()));
        arguments.push(("*const cl_event", "call.wait_list.as_ptr()".into()));
    }
    arguments.push(("*mut cl_command_queue", "call.queue".into()));
    arguments.push(("*mut cl_event", "call.event".into()));
    Some(format!(
        "(clblast::ffi::{} as Address, |address, call| unsafe {{ {} }})",
        function.name,
        c_call(&arguments, "c_int")
    ))
}

/// CBLAS takes the same parameters in the same order, but for its results and complex scalars.
fn cblas_entry(routine: &Routine, function: &Function) -> Option<String> {
    if routine.is_extension
        || function.precision == "Half"
        || BEYOND_CBLAS.split(' ').any(|name| name == routine.name)
    {
        return None;
    }
    let (element, real) = scalar_types(function);
    let mut symbol = function.name.replace("CLBlast", "cblas_").to_lowercase();
    let mut parameters: Vec<_> = routine.parameters.iter().collect();
    let returned = match routine.name {
        "Dot" | "Nrm2" | "Asum" => Some((parameters.remove(1).name, real, "")),
        "Amax" | "Amin" => Some((parameters.remove(1).name, "usize", " as u32")),
        "Dotu" | "Dotc" => {
            symbol += "_sub";
            parameters[1..].rotate_left(1);
            None
        }
        _ => None,
    };

    let mut arguments: Vec<Argument> = Vec::new();
    for parameter in parameters {
        let name = parameter.name;
        let by_value = format!("call.arguments.scalar_in_c({name:?})");
        let int = |name: &str| ("c_int", format!("call.int({name:?})"));
        match parameter.kind {
            Kind::Enum(_) => arguments.push(("c_int", format!("call.arguments.choice({name:?})"))),
            Kind::Size => arguments.push(int(name)),
            Kind::Scalar if element != real => arguments.push((
                "*const c_void",
                format!("std::ptr::from_ref::<{element}>(&{by_value}).cast()"),
            )),
            Kind::Scalar | Kind::Real => arguments.push((real, by_value)),
            Kind::Operand { .. } if name == "sy1" => {
                arguments.push((real, format!("call.start({name:?}).cast::<{real}>().read()")));
            }
            Kind::Operand { shape, .. } => {
                arguments.push(("*mut c_void", format!("call.start({name:?})")));
                if matches!(shape, Shape::Vector | Shape::Matrix) {
                    arguments.push(int(&format!("{name}_{}", shape.fields()[1])));
                }
            }
            Kind::Scalars => unreachable!("CBLAS has no batches"),
        }
    }
    let body = match returned {
        Some((name, c_type, cast)) => {
            format!(
                "std::ptr::write(call.start({name:?}).cast(), {}{cast})",
                c_call(&arguments, c_type)
            )
        }
        None => c_call(&arguments, "()"),
    };
    Some(format!("({symbol:?}, |address, call| unsafe {{ {body} }})"))
}

fn c_call(arguments: &[Argument], result: &str) -> String {
    let (types, values): (Vec<_>, Vec<_>) = arguments.iter().cloned().unzip();
    format!(
        "std::mem::transmute::<Address, unsafe extern \"C\" fn({}) -> {result}>(address)({})",
        types.join(", "),
        values.join(", ")
    )
}

/// The types in which an element and its real part are passed by value.
fn scalar_types(function: &Function) -> (&'static str, &'static str) {
    match function.precision {
        "Half" => ("u16", "u16"),
        "Single" => ("f32", "f32"),
        "Double" => ("f64", "f64"),
        "ComplexSingle" => ("crate::arguments::Float2", "f32"),
        _ => ("crate::arguments::Double2", "f64"),
    }
}

fn for_each_routine(routines: &[Routine]) -> String {
    let tests = routines.iter().map(|routine| {
        format!("#[test] fn {}() {{ $test({:?}) }}\n", routine.snake_name(), routine.name)
    });
    format!(
        "/// Defines one `#[test]` per routine, which passes the routine's name to `$test`.\n\
         #[macro_export]\nmacro_rules! test_each_routine {{ ($test:expr) => {{\n{}}} }}\n",
        tests.collect::<String>()
    )
}
