//! Every way to spoil one argument of a valid call, derived from the routine table.

use oxblast_verify::table::{Kind, Shape};
use oxblast_verify::{Case, Value};

/// Sizes for which zero is valid.
const MAY_BE_ZERO: [&str; 6] = ["kl", "ku", "pad_h", "pad_w", "dilation_h", "dilation_w"];
/// Wraps to 0 in 32 bits, and overflows when it is turned into bytes or doubled.
const HUGE: usize = 1 << (usize::BITS - 1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    NullQueue,
    NullQueuePointer,
    UnknownEnum,
    NullArray,
    Zero,
    ShortLd,
    NullBuffer,
    ForeignBuffer,
    ShortBuffer,
    /// The operand is moved or stretched by one element, out of its buffer.
    PastTheEnd,
    BeforeTheStart,
    Overflow,
}

#[derive(Clone, Debug)]
pub enum Change {
    /// The caller acts on the flaw itself.
    Queue,
    Set(Value),
    Truncate {
        buffer: usize,
    },
    MoveToOtherContext {
        buffer: usize,
    },
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub flaw: Flaw,
    pub argument: String,
    pub change: Change,
    /// The status, or each status that is right where one size is at odds with several operands.
    pub statuses: Vec<String>,
    /// Of two faults, the one of lower rank is reported. Some have no place in the order.
    pub rank: Option<(usize, usize)>,
}

/// The faults of a minimal case.
pub fn faults(case: &Case) -> Vec<Fault> {
    let mut faults = Vec::new();
    for flaw in [Flaw::NullQueue, Flaw::NullQueuePointer] {
        faults.push(fault(flaw, "queue", Change::Queue, "InvalidCommandQueue").ranked(0, 0));
    }
    for parameter in &case.function.routine.parameters {
        let name = parameter.name;
        match parameter.kind {
            Kind::Enum(_) => faults.extend([0, -1, 100, i32::MAX].map(|value| {
                fault(Flaw::UnknownEnum, name, Change::Set(Value::Choice(value)), "InvalidValue")
            })),
            Kind::Scalars => faults.push(null_array(name)),
            Kind::Size => faults.extend(size_faults(case, name)),
            Kind::Operand { shape, .. } => faults.extend(operand_faults(case, name, shape)),
            Kind::Scalar | Kind::Real => {}
        }
    }
    faults
}

fn size_faults(case: &Case, name: &str) -> Vec<Fault> {
    let is_convolution = case.function.parameter("kernel_mode").is_some();
    let is_bandwidth = name == "k" && case.function.parameter("x").is_some();
    let (status, rank) = match name {
        "batch_count" => ("InvalidBatchCount", 1),
        _ => ("InvalidDimension", 2),
    };
    let mut faults = Vec::new();
    if !is_bandwidth && !MAY_BE_ZERO.contains(&name) {
        faults.push(fault(Flaw::Zero, name, set(0), status).ranked(rank, 0));
    }
    // A huge stride or dilation is valid wherever it is only multiplied by zero.
    if name.starts_with("stride") || name.starts_with("dilation") {
        return faults;
    }
    let mut statuses = vec![status.to_owned()];
    if name != "batch_count" || is_convolution {
        for parameter in &case.function.routine.parameters {
            if let Kind::Operand { shape, .. } = parameter.kind {
                let (letter, _) = letter_and_rank(parameter.name);
                statuses.push(format!("InsufficientMemory{letter}"));
                statuses.extend(
                    shape.fields().contains(&"ld").then(|| format!("InvalidLeadDim{letter}")),
                );
            }
        }
    }
    faults.extend([HUGE, usize::MAX].map(|size| Fault {
        statuses: statuses.clone(),
        ..fault(Flaw::Overflow, name, set(size), status)
    }));
    faults
}

fn operand_faults(case: &Case, operand: &str, shape: Shape) -> Vec<Fault> {
    let (letter, rank) = letter_and_rank(operand);
    let invalid = match letter {
        "A" | "B" | "C" => format!("InvalidMatrix{letter}"),
        _ => format!("InvalidVector{letter}"),
    };
    let too_small = format!("InsufficientMemory{letter}");
    let (name, buffer) = (format!("{operand}_buffer"), case.arguments.buffer(operand));
    let mut faults = vec![
        fault(Flaw::NullBuffer, &name, Change::Set(Value::Null), &invalid).ranked(rank, 1),
        fault(Flaw::ForeignBuffer, &name, Change::MoveToOtherContext { buffer }, &invalid),
    ];
    if shape == Shape::Optional {
        faults.remove(0);
    }
    // OpenCL has no empty buffers.
    if case.buffers[buffer].length() > 1 {
        faults.push(fault(Flaw::ShortBuffer, &name, Change::Truncate { buffer }, &too_small));
    }

    for &field in shape.fields() {
        let name = format!("{operand}_{field}");
        let outside = |flaw, change| fault(flaw, &name, change, &too_small);
        if let Some(Value::Sizes(offsets)) = case.arguments.get(&name) {
            let end = offsets.iter().max().expect("a batch has members");
            faults.push(null_array(&name));
            for (flaw, offset) in [(Flaw::PastTheEnd, end + 1), (Flaw::Overflow, usize::MAX)] {
                let mut offsets = offsets.clone();
                offsets[1] = offset;
                faults.push(outside(flaw, Change::Set(Value::Sizes(offsets))));
            }
            continue;
        }
        let valid = case.arguments.size(&name);
        faults.push(outside(Flaw::PastTheEnd, set(valid + 1)).ranked(rank, 2));
        let wraps_in_32_bits = valid + (1 << (usize::BITS / 2));
        faults.extend(
            [wraps_in_32_bits, HUGE + valid].map(|size| outside(Flaw::Overflow, set(size))),
        );
        if field == "inc" {
            faults.push(outside(Flaw::BeforeTheStart, set(usize::MAX)));
            faults.push(outside(Flaw::Overflow, set(HUGE)));
            let status = format!("InvalidIncrement{letter}");
            faults.push(fault(Flaw::Zero, &name, set(0), &status).ranked(rank, 0));
        } else {
            faults.push(outside(Flaw::Overflow, set(usize::MAX)));
        }
        let is_batched_input = shape == Shape::Matrices && operand != "c";
        if field == "ld" && !is_batched_input {
            let status = format!("InvalidLeadDim{letter}");
            faults.push(fault(Flaw::ShortLd, &name, set(valid - 1), &status).ranked(rank, 0));
            faults.push(fault(Flaw::ShortLd, &name, set(0), &status));
        }
        if name == "c_stride" {
            faults.push(fault(Flaw::Zero, &name, set(0), "InvalidDimension").ranked(2, 0));
        }
    }
    if case.function.parameter("kernel_mode").is_some() {
        // CLBlast does not check these operands, so there is no order to keep.
        faults.iter_mut().for_each(|fault| fault.rank = None);
    }
    faults
}

/// How an operand's status codes end, and its place in the order of checks.
fn letter_and_rank(operand: &str) -> (&'static str, usize) {
    match operand {
        "a" | "ap" | "im" => ("A", 3),
        "b" | "col" | "kernel" => ("B", 4),
        "c" | "result" => ("C", 5),
        "x" => ("X", 6),
        "y" => ("Y", 7),
        "z" => ("Z", 8),
        _ => ("Scalar", 9),
    }
}

fn fault(flaw: Flaw, argument: &str, change: Change, status: &str) -> Fault {
    Fault { flaw, argument: argument.into(), change, statuses: vec![status.into()], rank: None }
}

fn null_array(name: &str) -> Fault {
    fault(Flaw::NullArray, name, Change::Set(Value::Null), "InvalidValue")
}

fn set(size: usize) -> Change {
    Change::Set(Value::Size(size))
}

impl Fault {
    fn ranked(self, argument: usize, within: usize) -> Self {
        Self { rank: Some((argument, within)), ..self }
    }

    /// Whether both can be in one call, where this one must be reported.
    pub fn precedes(&self, other: &Self) -> bool {
        let (Some(first), Some(second)) = (self.rank, other.rank) else { return false };
        // The single values of one routine share their codes, and have no order among them.
        let both_single = self.statuses[0].ends_with("Scalar") && first.0 == second.0;
        first < second && self.argument != other.argument && !both_single
    }
}
