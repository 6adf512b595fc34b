//! Every routine, in every precision and on both kernel families, against the host reference.
//!
//! `cargo test --release --test routines gemv` runs one routine. A failure prints its seed, and
//! `oxblast_verify::settings` lists the variables that run it alone.

use oxblast_verify::{Case, Library, Order, settings};

const CASES: u64 = 32;

oxblast_verify::test_each_routine!(agrees_with_the_reference);

fn agrees_with_the_reference(routine: &str) {
    let families = settings::families();
    let mut failures = Vec::new();
    for function in settings::functions_of(routine, &families[0].1) {
        let failure = settings::seeds(CASES).find_map(|seed| {
            let case = Case::new(function, settings::scale(), seed);
            let order = Order::of_seed(seed);
            families.iter().find_map(|(family, target)| {
                let queue = target.queue(order).expect("a queue");
                let failure = case.check(&Library::Linked, &target.context, &queue).err()?;
                Some(format!("{case}\n  {family} kernels, {order:?}: {failure}"))
            })
        });
        failures.extend(failure);
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
