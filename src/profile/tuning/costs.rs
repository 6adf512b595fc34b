//! The numbers of the cost model that belong to a device and not to one kernel. Profiles and tuning
//! files give them in `cost:` lines, and `src/plan/cost.rs` has the formulas.

use super::rule::{pairs, whole_number};
use super::{Parameter, text};

macro_rules! costs {
    ($($(#[$comment:meta])+ $name:ident,)+) => {
        #[derive(Debug, PartialEq)]
        pub struct Costs {
            $($(#[$comment])+ pub $name: f64,)+
        }

        const NAMES: &[&str] = &[$(stringify!($name)),+];

        impl Costs {
            /// Each takes the first value that is `given` for it.
            pub(super) fn new<'a>(given: impl Iterator<Item = &'a Cost> + Clone) -> Self {
                let first = |name| given.clone().find(|cost| cost.0 == name).map(|cost| cost.1);
                let value = |name| first(name).expect("the built-in profiles give every cost");
                Self { $($name: value(stringify!($name)) as f64),+ }
            }

            pub fn get(&self, name: &str) -> usize {
                let position = NAMES.iter().position(|known| *known == name);
                [$(self.$name),+][position.expect("there is such a cost")] as usize
            }
        }
    };
}

costs! {
    /// One launch.
    launch_ns,
    /// What scratch, which needs an event, adds to the host's time.
    scratch_ns,
    /// One level of the split-K reduction, without its loads.
    split_k_ns,
    /// How fast one compute unit among all writes partial accumulators and reads them back.
    partial_bytes_per_ns,
    /// How fast one work-group reads those that it adds up.
    reduce_bytes_per_ns,
    /// A compute unit's share of the memory's bandwidth.
    memory_bytes_per_ns,
    /// How fast TMA fills one compute unit's stages from the cache.
    load_bytes_per_ns,
    /// The device's time for the shortest launch of the direct kernel.
    direct_start_ns,
    /// One k of the direct kernel while it is bound by latency.
    direct_step_ns,
    /// The direct kernel's reals of C for each nanosecond, k and compute unit while it is busy.
    direct_speed,
    /// What each cache line of A that it reads adds, in picoseconds.
    direct_line_ps,
    /// The latency of loading unaligned operands, in percent of that of vector loads.
    scalar_load_latency,
    /// What storing an unaligned C adds to a tile's `overhead`.
    scalar_store_overhead,
    /// The `speed` of the smallest tile, which is for devices that can run no rule's.
    last_resort_speed,
    /// The launch that adds up a split GEMV, in iterations of its main loop.
    gemv_reduce_iterations,
    /// The speed of `gemm_structured`, in percent of that of the fastest tile of `gemm_tiled`.
    structured_speed,
    /// The same for the main loop of `gemm_small_batch`.
    small_batch_speed,
    /// Its `overhead`.
    small_batch_overhead,
    /// Packing one element on a CPU, in multiply-adds.
    pack_multiply_adds,
    /// What a GPU's compute unit is taken to do, when devices share a product.
    multiply_adds_per_cycle,
    /// The two waits across queues when another device takes a share of a product.
    handover_ns,
    /// How fast a matrix is copied between this device and the host.
    link_bytes_per_ns,
}

/// A name and its value.
pub type Cost = (&'static str, usize);

/// The text after `cost:`, if a line starts with that.
pub(super) fn in_line(line: &str) -> Option<&str> {
    line.split_once(':').filter(|(word, _)| text::plain(word) == "cost").map(|(_, costs)| costs)
}

/// Adds the costs in the text after `cost:` to those of a file.
pub(super) fn parse_into(costs: &mut Vec<Cost>, text: &str) -> Result<(), String> {
    for (name, value) in pairs(text)? {
        let known = NAMES.iter().find(|known| **known == name);
        let name =
            *known.ok_or_else(|| format!("{name:?} is none of the costs: {}", NAMES.join(", ")))?;
        if costs.iter().any(|cost| cost.0 == name) {
            return Err(format!("{name} is given twice"));
        }
        costs.push((name, Parameter::required(name, &[]).check(whole_number(name, &value)?)?));
    }
    Ok(())
}
