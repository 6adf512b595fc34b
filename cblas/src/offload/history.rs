//! Chooses the faster place for one routine, from the model and from the calls of this process.
//!
//! For each class of shapes, a place is expected to take the lesser of its last two times. Both
//! start as the model's. So one slow call, such as one that compiles, changes nothing, and where
//! the model is wrong two calls put it right.

use std::collections::BTreeMap;

use super::Demand;
use super::speeds::Speeds;
use crate::account::Route;

/// The device must take less than this share of the host's time, since both are estimates.
const MARGIN: f64 = 0.85;
/// Measuring opens the device and compiles. So it waits until a routine has cost so many seconds.
const WORTH_MEASURING: f64 = 0.5;
/// Before the host has been timed, it is taken to be as fast as a large server.
const UNTIMED_HOST_FLOPS: f64 = 1e12;
/// A place that lost gets another call once the other has worked so many times as long as it took.
const PATIENCE: f64 = 32.0;

const HOST: usize = 0;
const DEVICE: usize = 1;

/// The sizes in quarters of an octave, and whether C is read.
type Class = ([u32; 3], bool);

#[derive(Default)]
pub struct History {
    speeds: Option<Speeds>,
    /// The seconds of all calls on the host, and the best speed among them.
    host_seconds: f64,
    host_flops: Option<f64>,
    /// What the device would have saved, had it been open.
    forgone_seconds: f64,
    classes: BTreeMap<Class, [Timings; 2]>,
}

/// Of one class in one place.
#[derive(Clone, Copy, Default)]
struct Timings {
    /// Seconds per flop. The newer is first.
    recent: [Option<f64>; 2],
    /// The seconds that the other place has worked since.
    idle: f64,
}

fn class_of(Demand { sizes, reads_c, .. }: Demand) -> Class {
    (sizes.map(|size| (4.0 * (size as f64).log2()) as u32), reads_c)
}

impl Timings {
    fn expected(self, flops: f64, modelled: f64) -> f64 {
        let [newer, older] = self.recent.map(|time| time.map_or(modelled, |time| time * flops));
        let expected = newer.min(older);
        // What slowed it down may have passed.
        if self.idle > PATIENCE * expected { expected.min(modelled) } else { expected }
    }
}

impl History {
    pub fn new(speeds: Option<Speeds>) -> Self {
        Self { speeds, ..Self::default() }
    }

    pub fn should_measure(&self, demand: Demand) -> bool {
        let this_call = demand.flops / self.host_flops.unwrap_or(UNTIMED_HOST_FLOPS);
        self.speeds.is_none() && self.host_seconds + this_call >= WORTH_MEASURING
    }

    pub fn adopt(&mut self, speeds: Speeds) {
        self.speeds = Some(speeds);
    }

    pub fn route(&mut self, demand: Demand, is_open: bool) -> Route {
        let mut model = match self.speeds {
            None => return Route::NotWorthOpening,
            Some(Speeds::NoDevice) => return Route::NoDevice,
            Some(Speeds::NoDoublePrecision) => return Route::NoDoublePrecision,
            Some(Speeds::Measured(model)) => model,
        };
        // The host may have been busy, or have had fewer threads, when it was measured.
        model.host_flops = model.host_flops.max(self.host_flops.unwrap_or(0.0));
        let Demand { flops, bytes, latencies, .. } = demand;
        let timings = self.classes.entry(class_of(demand)).or_default();
        let host = timings[HOST].expected(flops, model.host_time(flops));
        let device = timings[DEVICE].expected(flops, model.device_time(flops, bytes, latencies));
        if device >= MARGIN * host {
            return Route::Faster;
        }
        self.forgone_seconds += host - device;
        if is_open || self.forgone_seconds >= model.opening {
            Route::Device
        } else {
            Route::NotWorthOpening
        }
    }

    pub fn learn(&mut self, demand: Demand, route: Route, seconds: f64) {
        let [used, other] = if route == Route::Device { [DEVICE, HOST] } else { [HOST, DEVICE] };
        let timings = self.classes.entry(class_of(demand)).or_default();
        let recent = [Some(seconds / demand.flops), timings[used].recent[0]];
        timings[used] = Timings { recent, idle: 0.0 };
        timings[other].idle += seconds;
        if used == HOST {
            self.host_seconds += seconds;
            self.host_flops = Some(self.host_flops.unwrap_or(0.0).max(demand.flops / seconds));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::speeds::Model;
    use super::*;
    use crate::tiled::Kind;

    const SERVER: Model = Model {
        host_flops: 5e11,
        device_flops: 4e13,
        bandwidth: 1e10,
        latency: 1e-4,
        opening: 0.5,
    };

    fn dgemm(sizes: [usize; 3]) -> Demand {
        let [m, n, k] = sizes.map(|size| size as f64);
        let (flops, bytes) = (2.0 * m * n * k, 8.0 * (m * k + k * n + m * n));
        Demand { sizes, reads_c: false, flops, bytes, latencies: 1.0, probe: Kind::PLAIN_PRODUCT }
    }

    fn measured(model: Model) -> History {
        History::new(Some(Speeds::Measured(model)))
    }

    /// Makes calls that take these seconds on the host and on the device. `d` is one on the device.
    fn calls(history: &mut History, count: usize, [host, device]: [f64; 2]) -> String {
        let call = |_| {
            let route = history.route(dgemm([2000; 3]), true);
            let (seconds, letter) =
                if route == Route::Device { (device, 'd') } else { (host, 'h') };
            history.learn(dgemm([2000; 3]), route, seconds);
            letter
        };
        (0..count).map(call).collect()
    }

    #[test]
    fn the_transfers_and_the_speed_of_the_card_count() {
        let route = |model, sizes| measured(model).route(dgemm(sizes), true);
        assert_eq!(route(SERVER, [2000; 3]), Route::Device);
        assert_eq!(route(SERVER, [500; 3]), Route::Faster);
        assert_eq!(route(SERVER, [20_000, 20_000, 32]), Route::Faster);
        assert_eq!(route(Model { device_flops: 4e11, ..SERVER }, [20_000; 3]), Route::Faster);
    }

    #[test]
    fn the_device_is_opened_once_it_would_have_paid_for_that() {
        let mut history = measured(SERVER);
        // Each call would save 22 ms.
        let before =
            (0..100).take_while(|_| history.route(dgemm([2000; 3]), false) != Route::Device);
        assert_eq!(before.count(), 22);
        assert_eq!(measured(SERVER).route(dgemm([8000; 3]), false), Route::Device);
    }

    #[test]
    fn speeds_are_measured_once_and_only_for_much_work() {
        let mut history = History::new(None);
        assert!(history.should_measure(dgemm([8000; 3])));
        assert!(!history.should_measure(dgemm([2000; 3])));
        assert_eq!(calls(&mut history, 2, [0.2, 0.0]), "hh");
        assert!(history.should_measure(dgemm([2000; 3])));
        history.adopt(Speeds::NoDevice);
        assert!(!history.should_measure(dgemm([8000; 3])));
    }

    #[test]
    fn real_calls_put_the_model_right_but_one_slow_call_does_not() {
        assert_eq!(calls(&mut measured(SERVER), 6, [0.032, 0.05]), "ddhhhh");
        let slow_card = Model { device_flops: 4e11, ..SERVER };
        assert_eq!(calls(&mut measured(slow_card), 6, [0.1, 0.05]), "hhdddd");

        let mut history = measured(SERVER);
        assert_eq!(calls(&mut history, 1, [0.032, 3.0]), "d");
        assert_eq!(calls(&mut history, 200, [0.032, 0.01]), "d".repeat(200));
    }

    #[test]
    fn a_device_that_was_busy_is_tried_again_at_little_cost() {
        let mut history = measured(SERVER);
        assert_eq!(calls(&mut history, 300, [0.032, 0.1]).matches('d').count(), 4);
        assert!(calls(&mut history, 120, [0.032, 0.01]).ends_with(&"d".repeat(20)));
    }
}
