//! The exported functions. Each only decodes its arguments and calls one hand-written function.

use super::core::text::each;
use super::functions::{Element, Entry, GEOMETRY, Parameter};

#[derive(Clone, Copy, PartialEq)]
enum Language {
    C,
    /// Passes everything by pointer, has no layout, and gives the enums as letters. The lengths
    /// of those follow the last argument, and are of no use.
    Fortran,
}

pub fn generate(entries: &[Entry]) -> String {
    each(entries, |entry| {
        each(&entry.functions, |&(name, element)| {
            let mut exports = for_c(entry, name, element);
            if entry.is_in_fortran {
                exports += &for_fortran(entry, name, element);
            }
            exports
        })
    })
}

fn for_c(entry: &Entry, name: &str, element: Element) -> String {
    let (mut parameters, work) = parameters_and_work(entry, element, Language::C);
    let name = entry.c_name(name, element);
    let call = format!("boundary::from_c(c{name:?}, || {work})");
    let (result, body) = match entry.result {
        _ if entry.stores_its_result(element) => {
            parameters.push(format!("dot: *mut {}", element.rust));
            (None, format!("dot.write({call})"))
        }
        // As the standard has it. The header says `int`, as CLBlast's does, and gets the low half.
        Some("index") => (Some("usize"), format!("{call}.unwrap_or(0) as usize")),
        result => (result.map(|result| number_type(result, element)), call),
    };
    export(&name, &parameters, result, &body)
}

fn for_fortran(entry: &Entry, name: &str, element: Element) -> String {
    let (parameters, work) = parameters_and_work(entry, element, Language::Fortran);
    let call = format!("boundary::from_fortran(c\"{:6}\", || {work})", name.to_uppercase());
    let (result, body) = match entry.result {
        Some("index") => (Some("c_int"), format!("{call}.map_or(0, |index| index as c_int + 1)")),
        result => (result.map(|result| number_type(result, element)), call),
    };
    export(&format!("{name}_"), &parameters, result, &body)
}

/// `C-unwind` lets through what a program's own xerbla throws. Panics end in `boundary`.
fn export(name: &str, parameters: &[String], result: Option<&str>, body: &str) -> String {
    let (parameters, result) = (parameters.join(", "), each(result, |name| format!(" -> {name}")));
    format!(
        "#[unsafe(no_mangle)]
pub unsafe extern \"C-unwind\" fn {name}({parameters}){result} {{
    // SAFETY: the caller keeps to the rules of BLAS.
    unsafe {{ {body} }}
}}
"
    )
}

fn parameters_and_work(
    entry: &Entry,
    element: Element,
    language: Language,
) -> (Vec<String>, String) {
    let mut signature = Signature { language, element, parameters: Vec::new() };
    let kernel = entry.kernel.map(|name| format!("clblast::{name}"));
    let decoded = entry.parameters.iter().map(|parameter| signature.add(parameter));
    let arguments: Vec<_> = kernel.into_iter().chain(decoded).collect();
    (signature.parameters, format!("{}({})", entry.implementation, arguments.join(", ")))
}

struct Signature {
    language: Language,
    element: Element,
    parameters: Vec<String>,
}

impl Signature {
    /// Declares a parameter, and returns the expression that decodes it.
    fn add(&mut self, parameter: &Parameter) -> String {
        let &Parameter { name, kind, .. } = parameter;
        match kind {
            "Layout" if self.language == Language::Fortran => "Layout::ColMajor".to_owned(),
            _ if parameter.enumeration().is_some() => self.add_choice(parameter),
            "count" => format!("decode::count({})", self.add_value(name, "c_int")),
            "size" => self.add_size(name, 0),
            "geometry" => {
                format!("[{}]", GEOMETRY.map(|(name, least)| self.add_size(name, least)).join(", "))
            }
            "scalar" => self.add_value(name, self.element.rust),
            "real" => self.add_value(name, self.element.rust_real),
            "array" => self.add_pointer(name, self.element.rust),
            "reals" => self.add_pointer(name, self.element.rust_real),
            "packed" => format!("Matrix::packed({})", self.add_pointer(name, self.element.rust)),
            "vector" | "matrix" => {
                let start = self.add_pointer(name, self.element.rust);
                let step = self.add_value(&parameter.step().expect("it has one"), "c_int");
                let operand = if kind == "vector" { "Vector" } else { "Matrix" };
                format!("{operand}::new({start}, {step}, {})", self.position())
            }
            _ => panic!("{name} is of the unknown kind {kind}"),
        }
    }

    fn add_choice(&mut self, &Parameter { name, kind, .. }: &Parameter) -> String {
        let given = match self.language {
            Language::C => format!("Given::Number({})", self.add_value(name, "c_int")),
            Language::Fortran => format!("Given::Letter({})", self.add_value(name, "u8")),
        };
        let choices = match kind {
            "SymmetricTranspose" if self.element.is_complex() => "PLAIN_TRANSPOSES",
            "HermitianTranspose" => "CONJUGATE_TRANSPOSES",
            "Transpose" | "SymmetricTranspose" => "TRANSPOSES",
            "KernelMode" => "KERNEL_MODES",
            _ => &format!("{}S", kind.to_uppercase()),
        };
        format!("decode::choice(decode::{choices}, {given}, {})?", self.position())
    }

    fn add_size(&mut self, name: &str, least: usize) -> String {
        let size = self.add_value(name, "c_int");
        format!("decode::at_least({least}, {size}, {})?", self.position())
    }

    /// That of the last parameter, as xerbla counts.
    fn position(&self) -> usize {
        self.parameters.len()
    }

    fn add_value(&mut self, name: &str, rust_type: &str) -> String {
        let is_by_pointer = self.language == Language::Fortran || rust_type.starts_with("Complex");
        let (pointer, star) = if is_by_pointer { ("*const ", "*") } else { ("", "") };
        self.parameters.push(format!("{name}: {pointer}{rust_type}"));
        format!("{star}{name}")
    }

    fn add_pointer(&mut self, name: &str, rust_type: &str) -> String {
        self.parameters.push(format!("{name}: *mut {rust_type}"));
        format!("Pointer::new({name})")
    }
}

fn number_type(result: &str, element: Element) -> &'static str {
    match result {
        "element" => element.rust,
        "real" => element.rust_real,
        "double" => "f64",
        _ => panic!("{result} is no kind of result"),
    }
}
