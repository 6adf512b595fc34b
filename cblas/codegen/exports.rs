//! The exported functions. Each passes the call on, or decodes it for one hand-written function.

use std::env;

use super::functions::{Element, Entry, GEOMETRY, Origin, Parameter};
use oxblast_codegen::text::each;

#[derive(Clone, Copy, PartialEq)]
enum Language {
    C,
    /// Passes everything by pointer, has no layout, and gives the enums as letters, whose lengths
    /// follow the last argument.
    Fortran,
}

/// What stands before and after a routine's name, and the bits of that function's integers.
type Decoration = (&'static str, &'static str, u32);

/// `_64` is Netlib's and MKL's, `64_` OpenBLAS's, and `scipy_` that of the NumPy and SciPy wheels.
const C_NAMES: &[Decoration] = &[
    ("cblas_", "", 32),
    ("cblas_", "_64", 64),
    ("cblas_", "64_", 64),
    ("scipy_cblas_", "", 32),
    ("scipy_cblas_", "64_", 64),
];
const FORTRAN_NAMES: &[Decoration] =
    &[("", "_", 32), ("", "_64_", 64), ("scipy_", "_", 32), ("scipy_", "_64_", 64)];

/// One routine in one precision and language.
struct Function<'a> {
    entry: &'a Entry,
    name: &'static str,
    /// The same in both languages.
    number: usize,
    element: Element,
    language: Language,
    /// Names and types. An integer takes a whole register, so that it is passed on unchanged
    /// whatever width the program's BLAS gives it.
    parameters: Vec<(String, String)>,
}

pub fn generate(entries: &[Entry]) -> String {
    let routines = entries.iter().flat_map(|entry| entry.functions.iter().map(move |f| (entry, f)));
    each(routines.enumerate(), |(number, (entry, &(name, element)))| {
        let languages: &[_] = match entry.origin {
            Origin::Blas => &[Language::C, Language::Fortran],
            Origin::Lapack => &[Language::Fortran],
            Origin::Clblast => &[Language::C],
        };
        each(languages, |&language| {
            Function { entry, name, number, element, language, parameters: Vec::new() }.generate()
        })
    })
}

impl Function<'_> {
    /// `C-unwind` lets through what a program's own xerbla throws. Panics end in `boundary`.
    /// `black_box` keeps the long way out of the function, so that the shortcut is a jump.
    fn generate(mut self) -> String {
        let (result, work) = self.result_and_work();
        let parameters = each(&self.parameters, |(name, kind)| format!("{name}: {kind}, "));
        let arguments = each(&self.parameters, |(name, _)| format!("{name}, "));
        let forward = format!(
            "transmute::<Function, unsafe extern \"C-unwind\" fn({parameters}){result}>(next)\
             ({arguments})"
        );
        let (guard, body) = match self.is_small() {
            Some(is_small) if self.entry.origin == Origin::Lapack => (
                format!("if {is_small}"),
                format!("boundary::lapack(call, {is_small}, info, || {work}, |next| {forward})"),
            ),
            Some(is_small) => (
                format!("if {is_small}"),
                format!("boundary::level3(call, {is_small}, || {work}, |next| {forward})"),
            ),
            None => (String::new(), format!("boundary::other(call, || {work}, |next| {forward})")),
        };
        let function =
            format!("{}_{}", if self.language == Language::C { "c" } else { "f" }, self.name);
        let signature = format!("({parameters}caller: Hidden, symbol: Hidden){result}");
        let exports = self.exports(&format!("{function}({parameters}){result}"));
        format!(
            "unsafe extern \"C-unwind\" fn {function}{signature} {{
    // SAFETY: the caller keeps to the rules of BLAS.
    unsafe {{
        match Call::new(caller, symbol).shortcut() {{
            Some(next) {guard} => {forward},
            _ => black_box({function}_in_full as unsafe extern \"C-unwind\" fn{signature})(
                {arguments}caller, symbol,
            ),
        }}
    }}
}}

unsafe extern \"C-unwind\" fn {function}_in_full{signature} {{
    // SAFETY: the caller keeps to the rules of BLAS.
    unsafe {{
        let call = Call::new(caller, symbol);
        {body}
    }}
}}
{exports}
"
        )
    }

    fn exports(&self, signature: &str) -> String {
        let Self { entry, name, number, element, .. } = *self;
        let (language, stem, decorations) = match self.language {
            Language::C if entry.origin == Origin::Blas => {
                ("C", entry.c_stem(name, element), C_NAMES)
            }
            Language::C => ("C", entry.c_stem(name, element), &C_NAMES[..1]),
            Language::Fortran => ("Fortran", name.to_owned(), FORTRAN_NAMES),
        };
        let floats = self.parameters.iter().filter(|(_, kind)| kind.starts_with('f')).count();
        let sizes = self.sizes_on_x86_64();
        let register = env::var("CARGO_CFG_TARGET_POINTER_WIDTH").expect("cargo sets it");
        let fit = |&&(.., bits): &&Decoration| bits <= register.parse().expect("a number");
        each(decorations.iter().filter(fit), |(prefix, suffix, bits)| {
            let export = format!("{prefix}{stem}{suffix}");
            format!(
                "export!({export} = {signature}, floats = {floats}, sizes = {sizes:?}, \
                 Symbol::new(c{export:?}, Routine {{ name: {name:?}, number: {number} }}, \
                 Language::{language}, {bits}));\n"
            )
        })
    }

    /// Declares the parameters. Gives `-> type` if there is a result, and the call that makes it.
    fn result_and_work(&mut self) -> (String, String) {
        let Self { entry, element, language, .. } = *self;
        let kernel = entry.kernel.map(|name| format!("clblast::{name}"));
        let decoded = entry.parameters.iter().map(|parameter| self.add(parameter));
        let arguments: Vec<_> = kernel.into_iter().chain(decoded).collect();
        let work = format!("{}({})", entry.implementation, arguments.join(", "));

        if language == Language::Fortran {
            let letters = self.parameters.iter().filter(|(_, kind)| kind == "*const u8").count();
            (0..letters).for_each(|letter| self.declare(&format!("length_{letter}"), "usize"));
        }
        let (result, conversion) = match (entry.result, language) {
            (None, _) => return (String::new(), work),
            (_, Language::C) if entry.stores_its_result(element) => {
                self.declare("dot", &format!("*mut {}", element.rust));
                return (String::new(), format!("{work}.map(|value| dot.write(value))"));
            }
            (_, Language::Fortran) if entry.stores_its_result(element) => {
                // With Intel's convention the result's address comes first, so one more follows.
                self.declare("spare", "usize");
                (element.rust, "")
            }
            // As the standard has it. The header says `int`, as CLBlast's does, and gets the low
            // half.
            (Some("index"), Language::C) => ("usize", ".map(|index| index.unwrap_or(0) as usize)"),
            (Some("index"), _) => ("usize", ".map(|index| index.map_or(0, |i| i as usize + 1))"),
            (Some(result), _) => (number_type(result, element), ""),
        };
        (format!(" -> {result}"), work + conversion)
    }

    /// For level 3 and LAPACK: whether the call is surely too small for a device, without decoding it.
    fn is_small(&self) -> Option<String> {
        let size = |name: &str| {
            self.place_of_size(name)?;
            Some(match self.language {
                Language::C => format!("{name} as u32"),
                Language::Fortran => format!("*{name}.cast::<u32>()"),
            })
        };
        let n = size("n")?;
        let m = size("m").unwrap_or(n.clone());
        let k = size("k").unwrap_or(format!("u32::max({m}, {n})"));
        Some(format!("offload::is_small([{m}, {n}, {k}].map(u64::from))"))
    }

    /// As operands of an instruction.
    fn sizes_on_x86_64(&self) -> Vec<String> {
        const HALVES: [&str; 7] = ["edi", "esi", "edx", "ecx", "r8d", "r9d", "dword ptr [rsp + 8]"];
        const POINTERS: [&str; 6] = ["rdi", "rsi", "rdx", "rcx", "r8", "r9"];
        let places = ["m", "n", "k"].into_iter().filter_map(|name| self.place_of_size(name));
        let operand = |place: usize| match self.language {
            Language::C => HALVES[place].to_owned(),
            Language::Fortran => format!("dword ptr [{}]", POINTERS[place]),
        };
        places.map(operand).collect()
    }

    /// Only level 3 and LAPACK have sizes that count. No floating-point parameter comes before them.
    fn place_of_size(&self, name: &str) -> Option<usize> {
        let place = self.parameters.iter().position(|(parameter, _)| parameter == name);
        let Entry { implementation, origin, .. } = self.entry;
        place.filter(|_| implementation.starts_with("level3::") || *origin == Origin::Lapack)
    }

    /// Declares a parameter, and returns the expression that decodes it.
    fn add(&mut self, parameter: &Parameter) -> String {
        let &Parameter { name, kind, .. } = parameter;
        match kind {
            "Layout" if self.language == Language::Fortran => "Layout::ColMajor".to_owned(),
            _ if parameter.enumeration().is_some() => self.add_choice(parameter),
            "count" => format!("decode::count({})", self.add_integer(name)),
            "size" => self.add_size(name, 0),
            "geometry" => {
                format!("[{}]", GEOMETRY.map(|(name, least)| self.add_size(name, least)).join(", "))
            }
            "scalar" => self.add_value(name, self.element.rust),
            "real" => self.add_value(name, self.element.rust_real),
            "array" => self.add_pointer(name, self.element.rust),
            "reals" => self.add_pointer(name, self.element.rust_real),
            "integers" => {
                self.declare(name, "*mut c_void");
                format!("Integers::new({name})")
            }
            "packed" => format!("Matrix::packed({})", self.add_pointer(name, self.element.rust)),
            "vector" | "matrix" => {
                let start = self.add_pointer(name, self.element.rust);
                let step = self.add_integer(&parameter.step().expect("it has one"));
                let operand = if kind == "vector" { "Vector" } else { "Matrix" };
                format!("{operand}::new({start}, {step}, {})", self.position())
            }
            _ => panic!("{name} is of the unknown kind {kind}"),
        }
    }

    fn add_choice(&mut self, &Parameter { name, kind, .. }: &Parameter) -> String {
        let given = match self.language {
            Language::C => format!("Given::Number({} as c_int)", self.add_value(name, "isize")),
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
        let size = self.add_integer(name);
        format!("decode::at_least({least}, {size}, {})?", self.position())
    }

    /// That of the last parameter, as xerbla counts.
    fn position(&self) -> usize {
        self.parameters.len()
    }

    fn add_integer(&mut self, name: &str) -> String {
        let (kind, reader) = match self.language {
            Language::C => ("isize", "integer"),
            Language::Fortran => ("*const c_void", "integer_at"),
        };
        self.declare(name, kind);
        format!("call.symbol.{reader}({name})")
    }

    fn add_value(&mut self, name: &str, rust_type: &str) -> String {
        let is_by_pointer = self.language == Language::Fortran || rust_type.starts_with("Complex");
        let (pointer, star) = if is_by_pointer { ("*const ", "*") } else { ("", "") };
        self.declare(name, &format!("{pointer}{rust_type}"));
        format!("{star}{name}")
    }

    fn add_pointer(&mut self, name: &str, rust_type: &str) -> String {
        self.declare(name, &format!("*mut {rust_type}"));
        format!("Pointer::new({name})")
    }

    fn declare(&mut self, name: &str, rust_type: &str) {
        self.parameters.push((name.to_owned(), rust_type.to_owned()));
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
