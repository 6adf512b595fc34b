//! Kernel arguments and scratch belong to one call until its work no longer needs them.

use std::thread;

use opencl3::command_queue::CommandQueue;
use oxblast_guarantees::layer::{self, Call, Kind, Launch, Object};
use oxblast_guarantees::{Client, Driver, Gate, Process, cases, enqueue, spawn, wait_until};
use oxblast_verify::{Case, Order, Scale, Uploaded};

/// Every thread sets its arguments before any of them enqueues.
fn run_together(client: &Client, cases: &[Case]) {
    thread::scope(|scope| {
        let gate = Gate::before_each(Call::is_launch);
        let workers: Vec<_> = cases.iter().map(|case| spawn(scope, || client.run(case))).collect();
        let without_launch = || workers.iter().filter(|worker| worker.is_finished()).count();
        wait_until(|| gate.arrivals() + without_launch() == cases.len());
        gate.open();
    });
}

#[test]
fn sixty_four_threads_on_one_queue_get_right_results() {
    Process::of(Driver::Real, || {
        let mut client = Client::open();
        for function in cases::every_routine(&client) {
            let cases: Vec<_> =
                (0..64).map(|seed| Case::new(function, Scale::Tiny, seed)).collect();
            for order in [Order::InOrder, Order::OutOfOrder] {
                client.queue = client.new_queue(order);
                run_together(&client, &cases);
            }
        }
    })
    .run();
}

/// The layer ends the process if a thread launches a kernel that another has touched.
#[test]
fn no_function_launches_with_another_threads_arguments() {
    Process::of(Driver::Stub, || {
        let client = Client::open();
        for case in cases::minimal_calls_of(cases::every_function(&client)) {
            client.run(&case);
            run_together(&client, &[case.clone(), case]);
        }
    })
    .run_on_both_families();
}

/// One call's launches, and the buffers in them that are the library's.
struct Work {
    launches: Vec<Launch>,
    own_buffers: Vec<Object>,
}

impl Work {
    fn enqueue(client: &Client, case: &Case, queue: &CommandQueue) -> Self {
        Self::of(client, case, |uploaded| drop(enqueue(uploaded, queue).unwrap()))
    }

    fn without_event(client: &Client, case: &Case, queue: &CommandQueue) -> Self {
        Self::of(client, case, |x| assert_eq!(Client::call_without_event(case, x, queue), 0))
    }

    fn of(client: &Client, case: &Case, call: impl FnOnce(&Uploaded)) -> Self {
        let uploaded = client.upload(case);
        let launches = layer::record(|| call(&uploaded)).launches();
        let operands: Vec<_> =
            uploaded.handles().into_iter().map(|it| Kind::Buffer.of(it)).collect();
        let buffers = launches.iter().flat_map(|launch| launch.buffers.iter().copied());
        // What the library has released already is a table, whose address may be reused.
        let is_kept = |it: &Object| !operands.contains(it) && layer::tracker::references(*it) > 0;
        Self { own_buffers: buffers.filter(is_kept).collect(), launches }
    }

    fn shares_scratch_with(&self, other: &Self) -> bool {
        self.own_buffers.iter().any(|buffer| other.own_buffers.contains(buffer))
    }
}

#[test]
fn scratch_is_reused_only_behind_its_last_use_on_the_same_queue() {
    Process::of(Driver::Stub, || {
        let client = Client::open();
        let [blocked, free] = [Order::OutOfOrder; 2].map(|order| client.new_queue(order));
        let mut reuses = 0;
        for case in cases::shapes_of(cases::every_function(&client)) {
            let blocker = client.block_queue(&blocked);
            let first = Work::enqueue(&client, &case, &blocked);
            let second = Work::enqueue(&client, &case, &blocked);
            if second.shares_scratch_with(&first) {
                let last_use = first.launches.last().unwrap();
                assert!(second.launches[0].follows(last_use), "{case}");
                reuses += 1;
            }
            let elsewhere = Work::enqueue(&client, &case, &free);
            assert!(!elsewhere.shares_scratch_with(&first), "{case}");
            assert!(!elsewhere.shares_scratch_with(&second), "{case}");
            // This would hang if the free queue had been made to wait for the blocked one.
            free.finish().unwrap();
            drop(blocker);
            blocked.finish().unwrap();
            oxblast_guarantees::clear_cache();
        }
        assert!(reuses > 0, "no case reused scratch, so nothing was tested");
    })
    .run_on_both_families();
}

#[test]
fn scratch_that_is_used_without_an_event_stays_with_its_in_order_queue() {
    Process::of(Driver::Stub, || {
        let (client, case) = (Client::open(), cases::sgemm());
        for order in [Order::InOrder, Order::OutOfOrder] {
            let [own, other] = [order; 2].map(|order| client.new_queue(order));
            let blocker = client.block_queue(&own);
            let [first, second, third] =
                [(); 3].map(|()| Work::without_event(&client, &case, &own));
            assert!(second.shares_scratch_with(&first) && third.shares_scratch_with(&first));
            let has_events = third.launches.iter().any(|launch| launch.event.is_some());
            assert_eq!(has_events, order == Order::OutOfOrder);
            assert!(!Work::without_event(&client, &case, &other).shares_scratch_with(&first));
            other.finish().unwrap();
            drop(blocker);
            own.finish().unwrap();
            oxblast_guarantees::clear_cache();
            assert!(first.own_buffers.iter().all(|&it| layer::tracker::references(it) == 0));
        }
    })
    .env("OXBLAST_KERNELS", "cpu")
    .run();
}

#[test]
fn calls_under_way_on_one_queue_have_scratch_of_their_own() {
    Process::of(Driver::Stub, || {
        let (client, case) = (Client::open(), cases::sgemm());
        client.run(&case);
        let [stopped, overtaking] = [(); 2].map(|()| client.upload(&case));
        thread::scope(|scope| {
            let gate = Gate::before_first(Call::is_launch);
            let start = layer::record(|| {
                spawn(scope, || enqueue(&stopped, &client.queue).unwrap());
                gate.wait_for_arrival();
            });
            let other = layer::record(|| drop(enqueue(&overtaking, &client.queue).unwrap()));
            let [ours, theirs] = [start, other].map(|record| {
                let arguments = record.named("clSetKernelArg");
                arguments.flat_map(|call| call.given(Kind::Buffer)).collect::<Vec<_>>()
            });
            let is_operand = |it: &Object| stopped.handles().contains(&(it.handle()));
            assert!(!ours.iter().all(is_operand), "the call has no scratch");
            assert!(!ours.iter().any(|buffer| theirs.contains(buffer)));
            gate.open();
        });
    })
    .env("OXBLAST_KERNELS", "cpu")
    .run();
}
