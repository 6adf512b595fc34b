//! A device with a kernel that needs a trial: an Ampere whose `cp.async` pipeline is replaced by
//! the portable one, so that any driver runs it. Its clock is the layer's.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::{env, fs};

use clblast::internals::{Verdict, findings};
use opencl_sys::{CL_DEVICE_LOCAL_MEM_SIZE, CL_PROFILING_COMMAND_END};
use oxblast_guarantees::layer::{self, Action, Call, Detail, Kind, Object, Rule, tracker};
use oxblast_guarantees::{Client, Driver, Process, Product};
use oxblast_verify::Precision;

use crate::device_limits::mock_nvidia;

pub const TRIED: &str = "nvidia_tiled_async";
pub const PORTABLE: &str = "gemm_tiled";
pub const PORTABLE_MS: u64 = 20;

/// One small tile for every product spares compiles.
const TUNING: &str = "format = 1
cost: direct_step_ns=1000000 split_k_ns=1000000
sgemm: tile_m=16 tile_n=16 tile_k=16 item_m=4 item_n=2";
/// No other tile of `TRIED` fits, so a refusal leads straight to the portable kernel.
const LOCAL_BYTES: u64 = 7 << 10;

/// It takes the place of the line that begins the hand-over in PTX.
const HANDOVER_WITHOUT_PTX: &str = "#if 1
INLINE void handover_barrier(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
INLINE bool arrive(global uint *counter, uint arrivals) {
  return atomic_inc(counter) == arrivals - 1 && atomic_xchg(counter, 0);
}
#elif 0";

/// Its calls wait for verdicts, and it has a disk cache.
pub fn process(driver: Driver, scenario: impl FnOnce()) -> Process {
    let process = Process::of(driver, scenario);
    fs::write(process.folder().join("tile.txt"), TUNING).unwrap();
    process
        .env("OXBLAST_TUNING_DIR", process.folder())
        .env("OXBLAST_CACHE_DIR", process.folder().join("cache"))
        .without("OXBLAST_DISK_CACHE")
        .env("OXBLAST_KERNELS", "gpu")
        .env("OXBLAST_TRIAL", "wait")
        .env("POCL_WORK_GROUP_SPECIALIZATION", "0")
}

/// Its leading dimensions are odd, as `TRIED` needs.
pub fn product() -> Product {
    Product::plain(Precision::Single, [65, 67, 69])
}

pub fn verdict_files() -> Vec<std::path::PathBuf> {
    let files = fs::read_dir(env::var("OXBLAST_CACHE_DIR").unwrap()).unwrap();
    let paths = files.map(|file| file.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|x| x == "oxtrial")).collect()
}

pub struct Ampere {
    pub client: Client,
    log: Arc<Mutex<Log>>,
    _rules: ([Rule; 2], [Rule; 3]),
}

#[derive(Default)]
struct Log {
    kernel_names: HashMap<Object, String>,
    launches: Vec<Launch>,
    contexts: usize,
}

struct Launch {
    at: usize,
    queue: Object,
    kernel: String,
}

impl Ampere {
    /// Each launch of `TRIED` takes `milliseconds`. `flaw` replaces a part of its text. Later rules
    /// do not see the queries that it answers.
    pub fn new(milliseconds: u64, flaw: Option<[&'static str; 2]>) -> Self {
        layer::edit_sources(move |text| edited(text, flaw));
        let log = Arc::new(Mutex::new(Log::default()));
        let shared = Arc::clone(&log);
        let rule = layer::rule(move |call| shared.lock().unwrap().see(call, milliseconds));
        let small = layer::override_query(CL_DEVICE_LOCAL_MEM_SIZE, LOCAL_BYTES.to_ne_bytes());
        Self { client: Client::open(), log, _rules: ([rule, small], mock_nvidia(8, 6)) }
    }

    /// Makes a call whose result must be right, and gives the kernel that it launched.
    pub fn run(&self, product: Product) -> String {
        product.try_run(&self.client).unwrap_or_else(|failure| panic!("{product}: {failure}"));
        self.last_kernel()
    }

    /// On the client's queue.
    pub fn last_kernel(&self) -> String {
        let (log, queue) = (self.log.lock().unwrap(), Kind::Queue.of(self.client.queue.get()));
        log.launches.iter().rfind(|launch| launch.queue == queue).unwrap().kernel.clone()
    }

    /// The contexts that the library has made since the last look. Each trial has one.
    pub fn new_trials(&self) -> usize {
        std::mem::take(&mut self.log.lock().unwrap().contexts)
    }

    pub fn launches_of(&self, kernel: &str) -> usize {
        self.log.lock().unwrap().launches.iter().filter(|launch| launch.kernel == kernel).count()
    }

    /// A test for the launches of `TRIED`.
    pub fn is_its_launch(&self) -> impl Fn(&Call) -> bool + use<> {
        let log = Arc::clone(&self.log);
        move |call| call.is_launch() && log.lock().unwrap().kernel_of(call) == TRIED
    }

    /// As `oxblast info` has it.
    pub fn verdict(&self) -> Option<Verdict> {
        let all = layer::as_library(|| findings(&self.client.target.device)).unwrap();
        all.into_iter().find(|finding| finding.kernel == TRIED).unwrap().verdict
    }
}

impl Log {
    fn see(&mut self, call: &Call, own_milliseconds: u64) -> Action {
        match &call.detail {
            Detail::KernelName(name) => {
                drop(self.kernel_names.insert(call.objects[0], name.clone()))
            }
            Detail::GroupSize(_) => {
                let (at, kernel) = (layer::calls_so_far(), self.kernel_of(call).into());
                self.launches.push(Launch { at, queue: call.objects[0], kernel });
            }
            Detail::Query(CL_PROFILING_COMMAND_END) => {
                let made_at = tracker::made_at(call.objects[0]);
                let so_far = self.launches.iter().filter(|launch| launch.at <= made_at);
                let times =
                    so_far.map(|x| if x.kernel == TRIED { own_milliseconds } else { PORTABLE_MS });
                return Action::Answer((times.sum::<u64>() * 1_000_000).to_ne_bytes().into());
            }
            _ => self.contexts += usize::from(call.name == "clCreateContext"),
        }
        Action::Pass
    }

    fn kernel_of(&self, launch: &Call) -> &str {
        &self.kernel_names[&tracker::program_of(launch.objects[1]).unwrap()]
    }
}

fn edited(text: &str, flaw: Option<[&str; 2]>) -> String {
    // The products that are timed need not be computed, since the layer gives their times.
    let text = text.replace("if (!reads_inputs(p))", "if (p.a.cols >= 256)");
    let text = text.replacen("#if HANDOVER == PTX", HANDOVER_WITHOUT_PTX, 1);
    let Some((before, rest)) = text.split_once("#line 1 \"gemm/nvidia/async_pipeline.cl\"") else {
        return text;
    };
    let pipeline = include_str!("../../../kernels/gemm/tiled/pipeline.cl").replace(PORTABLE, TRIED);
    let text = [before, &pipeline, &rest[rest.find("#line").unwrap()..]].concat();
    let Some([right, wrong]) = flaw else { return text };
    assert!(text.contains(right), "{right}");
    text.replace(right, wrong)
}
