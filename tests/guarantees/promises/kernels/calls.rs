//! The calls that are worth simulating, and what each of them covers.

use std::fmt::{self, Display, Formatter};

use oxblast_guarantees::{Client, Product, cases, clear_cache, layer};
use oxblast_verify::layer::Layer;
use oxblast_verify::{
    Case, Failure, Function, Inputs, Precision, Scale, Value, function, functions,
};

use crate::small_batches;

/// The seed of a case in which every size is big.
pub const BIG: u64 = 1;
/// The routines whose work depends on where a diagonal crosses a tile. The others need only one
/// tile shape.
const MEET_DIAGONALS: [&str; 3] = ["Syrk", "Herk", "Trmm"];

/// A call that one line of text can name.
#[derive(Clone, Copy)]
pub enum TestCall {
    Seeded(Function, Scale, u64),
    Sized(Product),
    /// Fails unless GEMV does it with split-K, which takes a second launch for the reduction.
    SplitGemv(Product),
    Layer(Layer),
    /// SGETRF with so many rows, and a few more columns than a panel has.
    TallLu(usize),
    /// A strided batch of SGEMM, with the sizes that its seed picks.
    SmallBatch(usize),
}

/// A call, with a label for each kernel variant and each path that it reaches.
pub type Candidate = (TestCall, Vec<String>);

impl TestCall {
    pub fn parse(line: &str) -> Self {
        if let Some(product) = line.strip_prefix("split ") {
            return Self::SplitGemv(Product::parse(product).unwrap());
        }
        if let Some(rows) = line.strip_prefix("tall LU ") {
            return Self::TallLu(rows.parse().unwrap());
        }
        if let Some(seed) = line.strip_prefix("small batch ") {
            return Self::SmallBatch(seed.parse().unwrap());
        }
        if let Some(layer) = line.strip_prefix("gemm_ex:") {
            return Self::Layer(layer.parse().unwrap());
        }
        Product::parse(line).map(Self::Sized).unwrap_or_else(|| {
            let [name, scale, seed] = line.split(' ').collect::<Vec<_>>().try_into().unwrap();
            let function = functions().find(|function| function.name == name).unwrap();
            Self::Seeded(function, scale.parse().unwrap(), seed.parse().unwrap())
        })
    }

    pub fn try_run(self, client: &Client) -> Result<(), Failure> {
        match self {
            Self::Seeded(function, scale, seed) => {
                client.try_run(&Case::new(function, scale, seed))
            }
            Self::Sized(product) => product.try_run(client),
            Self::Layer(layer) => client.try_layer(layer),
            Self::TallLu(rows) => {
                let sizes = [("m", rows), ("n", 20), ("batch_count", 1)];
                let sgetrf = function("Getrf", Precision::Single);
                client.try_run(&Case::with_sizes(sgetrf.unwrap(), &sizes, 0))
            }
            Self::SmallBatch(seed) => {
                let sizes = small_batches::SIZES[seed % small_batches::SIZES.len()];
                let routine = "GemmStridedBatched";
                client.try_run(&small_batches::case(routine, Precision::Single, sizes, seed as u64))
            }
            Self::SplitGemv(product) => {
                let mut result = Ok(());
                let record = layer::record(|| result = product.try_run(client));
                match record.launched_kernels()[..] {
                    [first, second] if is_gemv(first) && is_gemv(second) => result,
                    ref other => result.and(Err(Failure::Wrong(format!("it launched {other:?}")))),
                }
            }
        }
    }

    pub fn variants(self, client: &Client) -> Vec<String> {
        clear_cache();
        layer::record(|| self.try_run(client).unwrap()).variants()
    }
}

impl Display for TestCall {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        match self {
            Self::Seeded(function, scale, seed) => write!(formatter, "{function} {scale} {seed}"),
            Self::Sized(product) => product.fmt(formatter),
            Self::Layer(layer) => write!(formatter, "gemm_ex:{layer}"),
            Self::TallLu(rows) => write!(formatter, "tall LU {rows}"),
            Self::SmallBatch(seed) => write!(formatter, "small batch {seed}"),
            Self::SplitGemv(product) => write!(formatter, "split {product}"),
        }
    }
}

/// Tiny cases of every function, the biggest first, and some long ones.
pub fn of_every_function(client: &Client) -> Vec<Candidate> {
    let routines: Vec<_> = cases::every_routine(client).iter().map(|it| it.name).collect();
    let mut candidates = Vec::new();
    for function in cases::every_function(client) {
        let (big, others): (Vec<_>, Vec<_>) = (0..16).partition(|seed| seed % 8 == BIG);
        let tiny = big.into_iter().chain(others).map(|seed| (Scale::Tiny, seed));
        // A long product can take the simulator half a minute.
        let is_product = ["b", "c", "kernel"].iter().any(|it| function.parameter(it).is_some());
        let long = [3, 11, 19].into_iter().filter(|_| !is_product).map(|seed| (Scale::Small, seed));
        for (scale, seed) in tiny.chain(long) {
            let call = TestCall::Seeded(function, scale, seed);
            let is_idle = has_zero_alpha(&Case::new(function, scale, seed));
            let mut covered = if is_idle { Vec::new() } else { call.variants(client) };
            if covered.len() > 1 {
                // A kernel whose results feed another takes other paths than one that runs alone.
                covered.push(covered.join(" then "));
            }
            if routines.contains(&function.name) && scale == Scale::Tiny && seed < 8 {
                // Routines that share a kernel index their operands in different ways.
                covered.push(format!("{function} with shape {seed}"));
            }
            candidates.push((call, covered));
        }
    }
    candidates.extend(narrow_products(client, &[[29, 11, 9]]));
    candidates.extend(narrow_gemvs(client));
    candidates.extend(large_symmetric_products(client));
    candidates
}

/// A GPU reads the triangle once only if it is large.
fn large_symmetric_products(client: &Client) -> Vec<Candidate> {
    let reads_once = |function| {
        let is_busy = |seed: &u64| !has_zero_alpha(&Case::new(function, Scale::Medium, *seed));
        let seeds = (BIG..).step_by(8).filter(is_busy).take(4);
        let calls = seeds.map(|seed| TestCall::Seeded(function, Scale::Medium, seed));
        let mut candidates = calls.map(|call| (call, call.variants(client)));
        candidates.find(|(_, variants)| variants[0].starts_with("level2_symmetric"))
    };
    let functions = cases::every_function(client).into_iter();
    functions
        .filter(|it| ["Symv", "Hemv"].contains(&it.routine.name))
        .flat_map(reads_once)
        .collect()
}

/// Products with one row or column, just large enough to go to GEMV, which then reads one type and
/// writes another. Each layout of the matrix meets both types, once aligned and once not.
fn narrow_gemvs(client: &Client) -> [Candidate; 4] {
    [
        (Inputs::Half, [259, 1, 255], [false, false]),
        (Inputs::Bfloat16, [1, 259, 255], [false, false]),
        (Inputs::Half, [256, 1, 256], [true, false]),
        (Inputs::Bfloat16, [1, 256, 256], [false, true]),
    ]
    .map(|(inputs, sizes, adjoints)| {
        let call =
            TestCall::Sized(Product { precision: Precision::Single, sizes, adjoints, inputs });
        let mut covered = call.variants(client);
        assert!(is_gemv(&covered[0]), "{call} took {covered:?}");
        // Alignment, and in the CPU family the layout, choose paths within one variant.
        covered.push(call.to_string());
        (call, covered)
    })
}

fn is_gemv(kernel: &str) -> bool {
    kernel.starts_with("level2_")
}

/// 16-bit inputs change only the loads and the stores, which do not depend on the layout.
fn narrow_products(client: &Client, sizes: &[[usize; 3]]) -> Vec<Candidate> {
    let candidate = |inputs, sizes| {
        let call = TestCall::Sized(Product { inputs, ..Product::plain(Precision::Single, sizes) });
        (call, call.variants(client))
    };
    let of_inputs = |inputs| sizes.iter().map(move |&sizes| candidate(inputs, sizes));
    [Inputs::Half, Inputs::Bfloat16].into_iter().flat_map(of_inputs).collect()
}

/// The kernels then skip most of their code.
fn has_zero_alpha(case: &Case) -> bool {
    matches!(case.arguments.get("alpha"), Some(Value::Scalar(alpha)) if alpha.norm() == 0.0)
}

/// For the tile shape that `OXBLAST_GEMM_VARIANT` forces in each precision.
pub fn of_the_forced_tile(client: &Client) -> Vec<Candidate> {
    let gemms = cases::every_function(client).into_iter().filter(|it| it.routine.name == "Gemm");
    let mut candidates: Vec<_> = gemms.flat_map(|gemm| fitted_products(client, gemm)).collect();
    // The other routines bring triangles, batches and operands in scratch.
    for function in cases::every_routine(client) {
        let call = TestCall::Seeded(function, Scale::Tiny, BIG);
        if let Some(tile) = call.variants(client).iter().find_map(|variant| tile_of(variant)) {
            let shape = MEET_DIAGONALS.contains(&function.routine.name).then_some(tile);
            candidates.push((call, vec![format!("{function} in tiles of {shape:?}")]));
        }
    }
    // Unless a kernel is forced, so small a structured A is read in place, and needs no fix-up.
    let functions = cases::every_function(client).into_iter();
    for function in functions.filter(|it| ["Symm", "Hemm", "Trmm"].contains(&it.routine.name)) {
        let is_busy = |seed: &u64| !has_zero_alpha(&Case::new(function, Scale::Tiny, *seed));
        let seed = (BIG..).step_by(8).find(is_busy).unwrap();
        let call = TestCall::Seeded(function, Scale::Tiny, seed);
        let mut covered = call.variants(client);
        covered.retain(|variant| tile_of(variant).is_none());
        candidates.push((call, covered));
    }
    candidates
}

/// Simulation time grows with the tiles and the k iterations, so each product has as few of them
/// as its purpose allows.
fn fitted_products(client: &Client, gemm: Function) -> Vec<Candidate> {
    let candidate = |sizes, adjoints| {
        let call = TestCall::Sized(Product { adjoints, ..Product::plain(gemm.precision, sizes) });
        (call, call.variants(client))
    };
    let (_, probed) = candidate([2; 3], [false; 2]);
    let tile @ [rows, cols, tile_k] = tile_of(&probed[0]).expect("the tiled kernel is forced");

    // Odd sizes take three k iterations, so that a stage of the double buffer is reused. Sizes that
    // allow vectors of four take two.
    let ragged = [[rows - 3, cols - 5, 2 * tile_k + 3], [rows - 4, cols - 4, tile_k + 4]];
    let layouts = [[false, false], [false, true], [true, false], [true, true]];
    let mut candidates: Vec<_> =
        ragged.iter().flat_map(|&sizes| layouts.map(|layout| candidate(sizes, layout))).collect();

    let (whole, variants) = candidate([rows + 4, cols, 4], [false; 2]);
    candidates.push((whole, vec![format!("{} on a whole tile and the next", variants[0])]));

    let with_k = |iterations| candidate([rows - 3, cols - 5, iterations * tile_k + 3], [false; 2]);
    let is_split =
        |call: &TestCall| layer::record(|| call.try_run(client).unwrap()).launches().len() > 1;
    let shortest = (1..200).map(|iterations| with_k(iterations).0).find(is_split);
    let split = shortest.expect("some k is long enough for split-K");
    candidates.push((split, vec![format!("split-K with {tile:?}")]));

    if let (Precision::Half, TestCall::Sized(split)) = (gemm.precision, split) {
        candidates.extend(narrow_products(client, &[ragged[0], [rows + 4, cols, 4], split.sizes]));
    }
    candidates
}

/// The tile's m, n and k, if this is a variant of the tiled GEMM.
pub fn tile_of(variant: &str) -> Option<[usize; 3]> {
    let options = variant.strip_prefix("gemm_tiled ")?;
    let value = |name| options.split(' ').find_map(|it| it.strip_prefix(name)?.parse().ok());
    Some(["-DTILE_M=", "-DTILE_N=", "-DTILE_K="].map(|name| value(name).expect(name)))
}
