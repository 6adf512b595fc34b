//! The system's CLBlast gives the statuses that we expect of ourselves, but for the listed cases.

use crate::faults::{Fault, Flaw, faults};
use crate::{TARGET, alone_and_in_pairs, attempt};
use oxblast_verify::{Case, Function, Library, Order, functions, settings};
use std::path::Path;

/// One routine for each kind of operand. CLBlast compiles a routine before it checks anything.
const SAMPLE: [&str; 5] = ["Axpy", "Dot", "Amax", "Ger", "Gemm"];

/// Where we depart from CLBlast 1.5.3 on purpose. These faults are not sent to it.
fn difference(function: Function, fault: &Fault) -> Option<&'static str> {
    let argument = fault.argument.as_str();
    let is_operand = !matches!(argument, "queue" | "m" | "n" | "k");
    Some(match (function.routine.name, fault.flaw) {
        ("Rotg" | "Rotmg" | "Rot" | "Rotm" | "Tbsv" | "Tpsv", _) => "it does not implement these",
        (_, Flaw::NullQueuePointer | Flaw::NullArray) => "it reads through the null pointer",
        (_, Flaw::UnknownEnum) => "it takes an unknown value for one of the known ones",
        (_, Flaw::ForeignBuffer) => "it hands the buffer on to the driver",
        (_, Flaw::Overflow | Flaw::BeforeTheStart) => "its arithmetic wraps around",
        ("Gbmv" | "Hbmv" | "Sbmv", _) if argument.starts_with(['x', 'y']) => {
            "it wants room for the unused corner of the band, and reports that first"
        }
        ("Trmv" | "Tbmv" | "Tpmv", _) if argument.starts_with(['n', 'x']) => {
            "it copies x before any check, and returns OpenCL's error"
        }
        ("Had", _) if argument.starts_with('z') => "it reports z as y, unlike CLBlast 1.7.0",
        ("Im2col" | "Col2im" | "Convgemm", _)
            if is_operand && !matches!(argument, "channels" | "height" | "width") =>
        {
            "it checks little but the image's sizes"
        }
        _ => return None,
    })
}

#[test]
fn agrees_on_a_sample_of_routines() {
    compare(|routine| SAMPLE.contains(&routine));
}

#[test]
#[ignore = "CLBlast compiles for about a minute; run with --ignored"]
fn agrees_on_the_other_routines() {
    compare(|routine| !SAMPLE.contains(&routine));
}

fn compare(is_selected: impl Fn(&str) -> bool) {
    let queue = TARGET.queue(Order::InOrder).unwrap();
    let clblast = match Library::load_peer(Path::new("libclblast.so.1")) {
        Ok(clblast) => clblast,
        Err(failure) => return settings::report_missing(&format!("CLBlast: {failure}")),
    };
    // The checks are the same in every precision, so the first one will do.
    let mut selected: Vec<Function> =
        functions().filter(|f| !f.routine.is_extension && is_selected(f.routine.name)).collect();
    selected.dedup_by_key(|function| function.routine.name);

    let mut failures = Vec::new();
    for function in selected {
        for seed in 0..2 {
            let case = Case::minimal_with_seed(function, seed);
            let mut faults = faults(&case);
            faults.retain(|fault| difference(function, fault).is_none());
            // It checks a batch member by member, so its order depends on which member is at fault.
            let most_faults = if function.routine.name.ends_with("Batched") { 1 } else { 2 };
            for spoilt in alone_and_in_pairs(&faults).filter(|spoilt| spoilt.len() <= most_faults) {
                let answer = attempt(&clblast, &queue, &case, &spoilt);
                if !answer.is_right_for(spoilt[0]) {
                    failures.push(format!("{case}\n  with {spoilt:?}\n  gave {answer:?}"));
                }
            }
        }
    }
    crate::report(&failures);
}
