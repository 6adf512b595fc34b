//! A seeded suite of shapes that nobody chose, in groups by the kind of work.

use fastrand::Rng;
use oxblast_verify::{Precision, Target, functions};

use super::{Operation, Storage, Workload, routines};

/// A CPU gets sizes that are so many times smaller.
const CPU_DIVISOR: f64 = 6.0;

pub fn workloads(seed: u64, target: &Target) -> Vec<Workload> {
    let mut all = draw(seed, if target.is_gpu() { 1.0 } else { CPU_DIVISOR });
    all.retain(|workload| target.supports(workload.function.precision));
    all
}

fn draw(seed: u64, divisor: f64) -> Vec<Workload> {
    let mut sweep = Sweep { random: Rng::with_seed(seed), divisor, workloads: Vec::new() };
    for (group, letters, count, largest) in [
        ("SGEMM", "s", 44, 8192),
        ("DGEMM", "d", 28, 6144),
        ("Complex GEMM", "cz", 10, 3072),
        ("HGEMM", "h", 44, 8192),
    ] {
        sweep.repeat(group, letters, count, |x| x.product(largest));
    }
    if divisor == 1.0 {
        sweep.repeat("HGEMM from 4096³", "h", 8, Sweep::large_product);
    }
    sweep.repeat("Model layers, half", "h", 24, Sweep::layer);
    sweep.repeat("Model layers, single", "s", 24, Sweep::layer);
    sweep.repeat("Batches", "shd", 8, Sweep::batch);
    sweep.repeat("TRSM", "sdcz", 4, |x| x.any_call("trsm"));
    sweep.rest_of_level("Other level 3", 3, 5);
    sweep.repeat("GEMV", "sd", 8, |x| x.any_call("gemv"));
    sweep.rest_of_level("Other level 2", 2, 3);
    sweep.rest_of_level("Level 1 and OMATCOPY", 1, 3);
    sweep.workloads
}

struct Sweep {
    random: Rng,
    divisor: f64,
    workloads: Vec<Workload>,
}

impl Sweep {
    /// Adds `count` workloads in each precision. `text` gives one without its letter.
    fn repeat(
        &mut self,
        group: &'static str,
        letters: &str,
        count: usize,
        text: impl Fn(&mut Self) -> String,
    ) {
        for letter in letters.chars().flat_map(|letter| [letter].repeat(count)) {
            let workload = Workload::parse(&format!("{letter}{}", text(self)));
            self.workloads.push(Workload { group: Some(group), ..workload.expect("it is valid") });
        }
    }

    /// Adds `count` calls of each routine that has no group of its own. They take its precisions in
    /// turn, but for half, which no other BLAS has.
    fn rest_of_level(&mut self, group: &'static str, level: u8, count: usize) {
        for (name, _) in of_blas().filter(|x| !matches!(x.0, "Gemm" | "Trsm" | "Gemv")) {
            let mut all: Vec<_> = functions()
                .filter(|x| x.routine.name == name && super::routine::level(*x) == level)
                .filter(|x| x.precision != Precision::Half)
                .collect();
            self.random.shuffle(&mut all);
            let letters: String =
                all.iter().cycle().take(count).map(|x| x.precision.letter()).collect();
            self.repeat(group, &letters, 1, |x| x.any_call(&name.to_lowercase()));
        }
    }

    /// Real sizes are often round, so all three are a multiple of one step.
    fn product(&mut self, largest: usize) -> String {
        let step = self.pick(&[1, 8, 64]);
        let [m, n, k] = [(); 3].map(|()| self.size(32, largest).next_multiple_of(step));
        format!("gemm:{m}x{n}x{k}:{}{}", self.transposes(2), self.options(&["row", "beta"]))
    }

    fn large_product(&mut self) -> String {
        let [m, n, k] = [(); 3].map(|()| self.size(4096, 8192).next_multiple_of(64));
        format!("gemm:{m}x{n}x{k}:{}{}", self.transposes(2), self.options(&["row", "beta"]))
    }

    /// The weights of a language model, times anything from one token to a long prompt.
    fn layer(&mut self) -> String {
        let width = self.size(768, 8192).next_multiple_of(128);
        let wider = (width * self.random.usize(8..=16) / 4).next_multiple_of(128);
        let (rows, k) = self.pick(&[(width, width), (wider, width), (width, wider)]);
        format!("gemm:{rows}x{}x{k}:tn", self.size(1, 2048))
    }

    /// Small squares, or the products of attention.
    fn batch(&mut self) -> String {
        let (side, head) = (self.between(2, 128), self.pick(&[64, 128]));
        let (keys, queries) = (self.size(256, 2048), self.size(1, 1024));
        let [m, n, k] = self.pick(&[[side; 3], [side; 3], [keys, queries, head]]);
        let elements = (16e6 / self.divisor.powi(2)) as usize;
        let count = (elements / (m * n.max(k))).clamp(2, 100_000);
        let (transposes, options) = (self.transposes(2), self.options(&["row", "beta"]));
        format!("gemm:{m}x{n}x{k}:{transposes}{options}:batch={count}")
    }

    /// With every option that the routine has drawn too.
    fn any_call(&mut self, routine: &str) -> String {
        let usual = Workload::parse(routine).expect("it is a workload");
        let mut text = format!("{routine}:{}", self.sizes_of(&usual));
        for letters in usual.transpose_letters() {
            text.extend([':', self.pick(&letters.as_bytes()[..2]).into()]);
        }
        let options =
            [("layout", "row"), ("triangle", "upper"), ("diagonal", "unit"), ("beta", "beta")];
        let options: Vec<_> = options.iter().filter(|x| usual.has(x.0)).map(|x| x.1).collect();
        text + &self.options(&options)
    }

    /// With the side, where that says which is the order of A.
    fn sizes_of(&mut self, usual: &Workload) -> String {
        match usual.level() {
            3 if usual.has("side") => {
                let (order, other) = (self.size(128, 6144), self.size(2, 4096));
                let (m, n, side) = self.pick(&[(order, other, ""), (other, order, ":right")]);
                format!("{m}x{n}{side}")
            }
            3 => format!("{}x{}", self.size(64, 6144), self.size(64, 8192)),
            _ if usual.storage == Storage::Band => {
                let (n, [kl, ku]) =
                    (self.size(1000, 50_000), [(); 2].map(|()| self.between(1, 128)));
                if usual.has("m") { format!("{n}x{n}x{kl}x{ku}") } else { format!("{n}x{kl}") }
            }
            // From square to very tall or wide.
            _ if usual.has("m") => {
                let elements = self.size(512, 8192).pow(2);
                let m = self.between(32, elements / 32);
                format!("{m}x{}", elements / m)
            }
            2 => self.size(256, 8192).to_string(),
            _ => self.size(1000, 32_000_000).to_string(),
        }
    }

    /// As `between`, where `most` is for a GPU.
    fn size(&mut self, least: usize, most: usize) -> usize {
        self.between(least, least.max((most as f64 / self.divisor) as usize))
    }

    /// Its logarithm is uniform.
    fn between(&mut self, least: usize, most: usize) -> usize {
        (least as f64 * (most as f64 / least as f64).powf(self.random.f64())).round() as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn transposes(&mut self, count: usize) -> String {
        (0..count).map(|_| self.pick(&['n', 't'])).collect()
    }

    /// Half of the workloads get each.
    fn options(&mut self, names: &[&str]) -> String {
        names.iter().filter(|_| self.random.bool()).flat_map(|name| [":", name]).collect()
    }
}

fn of_blas() -> impl Iterator<Item = (&'static str, Operation)> {
    routines().filter(|(_, operation)| *operation != Operation::Factor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_repeats_its_shapes_and_others_give_other_valid_ones() {
        let texts = |seed, divisor| -> Vec<_> {
            draw(seed, divisor).into_iter().map(|workload| workload.text).collect()
        };
        for divisor in [1.0, CPU_DIVISOR] {
            let first = texts(0, divisor);
            assert_eq!(first, texts(0, divisor));
            for other in (1..10).map(|seed| texts(seed, divisor)) {
                let shared = other.iter().filter(|text| first.contains(text)).count();
                assert!(other.len() == first.len() && shared < first.len() / 20, "{shared}");
            }
        }
    }

    #[test]
    fn a_sweep_has_every_routine() {
        let drawn = draw(0, 1.0);
        for (name, _) in of_blas() {
            assert!(drawn.iter().any(|workload| workload.routine == name), "{name}");
        }
    }
}
