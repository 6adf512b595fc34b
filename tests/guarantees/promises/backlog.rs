//! Many pending calls with wait lists on an out-of-order queue share their scratch, and still may
//! become ready in any order.

use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use clblast::ffi::OxBlastGemmArguments;
use opencl_sys::*;
use opencl3::command_queue::CommandQueue;
use opencl3::event::{Event, set_user_event_status};
use opencl3::memory::Buffer;
use oxblast_guarantees::layer::{self, Action, Call, Detail, Kind, Record};
use oxblast_guarantees::{
    Client, Driver, Gate, Process, Product, cases, clear_cache, spawn, wait_for_the_driver,
    wait_until,
};
use oxblast_verify::settings::report_skip;
use oxblast_verify::{Case, Order, Precision, Uploaded};

use crate::device_limits::mock_nvidia;
use crate::gemm_ex::{enqueue, enqueue_after, extended, is_pending, user_event};
use crate::shared_products::{run_also_as_cards, shared_case, slow_device_pair};

/// So many calls get buffers of their own.
const PRIVATE_BUFFERS: usize = 64;

/// One on which a command can run while an earlier one waits.
pub fn out_of_order_queue(client: &Client) -> Option<CommandQueue> {
    let queue = Some(client.new_queue(Order::OutOfOrder)).filter(|x| x.properties().unwrap() != 0);
    queue.filter(|_| !client.target.device.vendor().unwrap().contains("NVIDIA")).or_else(|| {
        report_skip("out-of-order queues: there are none on which a command can pass another");
        None
    })
}

/// Those that are larger than the word of a marker.
pub fn scratch_buffers(record: &Record) -> usize {
    record.0.iter().filter(|call| matches!(call.detail, Detail::Bytes(5..))).count()
}

/// Calls that each wait for a user event of their own.
struct Backlog<'a>(Vec<(Uploaded<'a>, Event, Event)>);

impl<'a> Backlog<'a> {
    fn new(client: &Client, case: &'a Case, queues: &[&CommandQueue], calls: usize) -> Self {
        let call = |_| {
            let (uploaded, ready) = (client.upload(case), user_event(client));
            let done = enqueue_after(&ready, &uploaded, queues);
            (uploaded, ready, done)
        };
        Self((0..calls).map(call).collect())
    }

    /// With one call on each queue.
    fn on_each(client: &Client, case: &'a Case, queues: &[CommandQueue]) -> Self {
        Self(queues.iter().flat_map(|queue| Self::new(client, case, &[queue], 1).0).collect())
    }

    /// Fails the event that the last call waits for. The application keeps none of its events.
    fn fail_last(&mut self) {
        let (_uploaded, ready, done) = self.0.pop().unwrap();
        drop(done);
        set_user_event_status(ready.get(), CL_INVALID_OPERATION).unwrap();
    }

    /// Lets the last `count` calls run together, and checks them on the client's own queue.
    fn run_last(&mut self, client: &Client, count: usize) {
        let calls = self.0.split_off(self.0.len() - count);
        calls
            .iter()
            .for_each(|(_, ready, _)| set_user_event_status(ready.get(), CL_COMPLETE).unwrap());
        calls.iter().for_each(|(uploaded, _, done)| uploaded.check(&client.queue, done).unwrap());
        assert!(self.0.iter().all(|(_, _, done)| is_pending(done)));
    }
}

/// A fill. PoCL's markers wait for every earlier command, which takes quadratic time to enqueue.
fn command_after(client: &Client, queue: &CommandQueue, event: &Event) -> Event {
    let context = &client.target.context;
    // SAFETY: no host memory is involved, the fill is inside its buffer, and the event is live.
    unsafe {
        let mut word = Buffer::<u32>::create(context, CL_MEM_READ_WRITE, 1, null_mut()).unwrap();
        queue.enqueue_fill_buffer(&mut word, &[0], 0, 4, &[event.get()]).unwrap()
    }
}

/// A process in which each SGEMM needs scratch.
fn with_scratch(process: Process) -> Process {
    process.env("OXBLAST_KERNELS", "cpu")
}

#[test]
fn a_chain_with_other_commands_between_the_products_takes_few_buffers_and_steps() {
    with_scratch(Process::of(Driver::Real, || {
        let (client, case) = (Client::open(), extended(cases::sgemm()));
        let Some(queue) = out_of_order_queue(&client) else { return };
        let alone = client.upload(&case);
        enqueue(&alone, &[&queue], |_| ()).unwrap().wait().unwrap();

        let (uploads, start) = ([(); 1000].map(|()| client.upload(&case)), user_event(&client));
        let mut link = None;
        let records = uploads.each_ref().map(|uploaded| {
            layer::record(|| {
                let done = enqueue_after(link.as_ref().unwrap_or(&start), uploaded, &[&queue]);
                link = Some(command_after(&client, &queue, &done));
                // A call without a wait list must not make the next one start afresh.
                enqueue(&client.upload(&case), &[&queue], |_| ()).unwrap();
            })
        });
        assert!(records.iter().map(scratch_buffers).sum::<usize>() <= PRIVATE_BUFFERS + 3);
        assert!(records[999].0.len() <= records[99].0.len() + 8);

        set_user_event_status(start.get(), CL_COMPLETE).unwrap();
        queue.finish().unwrap();
        let expected = alone.read(&queue).unwrap();
        assert!(uploads.iter().all(|uploaded| uploaded.read(&queue).unwrap() == expected));
    }))
    .run();
}

#[test]
fn calls_that_share_scratch_may_become_ready_in_any_order() {
    with_scratch(Process::of(Driver::Real, || {
        let (client, case) = (Client::open(), extended(cases::sgemm()));
        let Some(queue) = out_of_order_queue(&client) else { return };
        let held_before = layer::tracker::snapshot();
        let mut backlog = Backlog::new(&client, &case, &[&queue], PRIVATE_BUFFERS + 100);
        clear_cache();
        (0..20).for_each(|_| backlog.run_last(&client, 1));
        backlog.run_last(&client, 80);
        backlog.run_last(&client, PRIVATE_BUFFERS);
        wait_until(|| layer::tracker::snapshot() == held_before);
    }))
    .run();
}

#[test]
fn multi_device_products_share_scratch_too() {
    run_also_as_cards(Process::of(Driver::Real, || {
        let Some((clients, _slow)) = slow_device_pair() else { return };
        let [Some(first), Some(second)] = clients.each_ref().map(out_of_order_queue) else {
            return;
        };
        let (case, mut backlog) = (shared_case(&clients), None);
        let calls = || Backlog::new(&clients[0], &case, &[&first, &second], 100);
        let record = layer::record(|| backlog = Some(calls()));
        assert!(scratch_buffers(&record) <= PRIVATE_BUFFERS + 6, "{}", scratch_buffers(&record));
        [1, 1, 50, 48]
            .into_iter()
            .for_each(|count| backlog.as_mut().unwrap().run_last(&clients[0], count));
    }));
}

/// The barrier waits for an earlier call, which must run before the one that it splits.
#[test]
fn a_barrier_from_another_thread_may_come_in_the_middle_of_a_call() {
    with_scratch(Process::of(Driver::Real, || {
        let (client, case) = (Client::open(), extended(cases::sgemm()));
        let Some(queue) = out_of_order_queue(&client) else { return };
        let mut backlog = Backlog::new(&client, &case, &[&queue], PRIVATE_BUFFERS + 1);
        let (uploaded, past) = (client.upload(&case), user_event(&client));
        set_user_event_status(past.get(), CL_COMPLETE).unwrap();
        let done = thread::scope(|scope| {
            let gate = Gate::before_first(Call::is_launch);
            let call = spawn(scope, || enqueue_after(&past, &uploaded, &[&queue]));
            gate.wait_for_arrival();
            // SAFETY: there is no wait list, and no event is asked for.
            let status =
                unsafe { clEnqueueBarrierWithWaitList(queue.get(), 0, null(), null_mut()) };
            assert_eq!(status, 0);
            gate.open();
            call.join()
        });
        backlog.run_last(&client, PRIVATE_BUFFERS + 1);
        uploaded.check(&client.queue, &done).unwrap();
    }))
    .run();
}

#[test]
fn a_call_that_fails_half_way_spoils_no_other() {
    with_scratch(Process::of(Driver::Real, || {
        let (client, case) = (Client::open(), extended(cases::sgemm()));
        let Some(queue) = out_of_order_queue(&client) else { return };
        let (past, held_before) = (user_event(&client), layer::tracker::snapshot());
        set_user_event_status(past.get(), CL_COMPLETE).unwrap();
        let list = [past.get()];
        for step in 0.. {
            let mut backlog = Backlog::new(&client, &case, &[&queue], PRIVATE_BUFFERS + 2);
            let uploaded = client.upload(&case);
            let fault = layer::at_step(step, |_| Action::Fail(CL_INVALID_OPERATION));
            let wait =
                |x: &mut OxBlastGemmArguments| (x.wait_count, x.wait_list) = (1, list.as_ptr());
            let steps = layer::record(|| drop(enqueue(&uploaded, &[&queue], wait))).0.len();
            drop(fault);
            backlog.run_last(&client, PRIVATE_BUFFERS + 2);
            queue.finish().unwrap();
            if step >= steps {
                break;
            }
        }
        clear_cache();
        wait_until(|| layer::tracker::snapshot() == held_before);
    }))
    .run();
}

#[test]
fn a_call_runs_even_if_the_first_attempt_to_unblock_it_fails() {
    with_scratch(Process::of(Driver::Real, || {
        static HAS_FAILED: AtomicBool = AtomicBool::new(false);
        let (client, case) = (Client::open(), extended(cases::sgemm()));
        let Some(queue) = out_of_order_queue(&client) else { return };
        let mut backlog = Backlog::new(&client, &case, &[&queue], PRIVATE_BUFFERS + 2);
        let _fault = layer::rule(|call| match call.name {
            "clSetUserEventStatus" if !HAS_FAILED.swap(true, Relaxed) => {
                Action::Fail(CL_OUT_OF_HOST_MEMORY)
            }
            _ => Action::Pass,
        });
        backlog.run_last(&client, PRIVATE_BUFFERS + 2);
        assert!(HAS_FAILED.load(Relaxed));
    }))
    .run();
}

#[test]
fn where_the_driver_keeps_a_queues_order_the_calls_share_one_buffer_without_callbacks() {
    with_scratch(Process::of(Driver::Stub, || {
        let _nvidia = mock_nvidia(8, 6);
        let _not_pocl = layer::override_query(CL_PLATFORM_NAME, *b"NVIDIA CUDA\0");
        let (client, case) = (Client::open(), extended(cases::sgemm()));
        let queue = client.new_queue(Order::OutOfOrder);
        let record =
            layer::record(|| drop(Backlog::new(&client, &case, &[&queue], 2 * PRIVATE_BUFFERS)));
        assert_eq!((scratch_buffers(&record), record.named("clSetEventCallback").count()), (1, 0));
        assert!(record.launches().windows(2).all(|pair| pair[1].follows(&pair[0])));
    }))
    .run();
}

/// What OpenCL does after a failed event is up to the driver, and others may lose the context.
fn is_pocl(client: &Client) -> bool {
    let is_pocl = client.target.device.version().unwrap().to_lowercase().contains("pocl");
    if !is_pocl {
        report_skip("failed events: only PoCL is known to carry on after one");
    }
    is_pocl
}

#[test]
fn a_failed_event_in_a_wait_list_blocks_no_other_call_and_leaks_nothing() {
    with_scratch(Process::of(Driver::Real, || {
        let (client, case) = (Client::open(), extended(cases::sgemm()));
        let Some(queue) = out_of_order_queue(&client).filter(|_| is_pocl(&client)) else { return };
        let queues = [Order::InOrder; PRIVATE_BUFFERS + 6].map(|order| client.new_queue(order));
        let held_before = layer::tracker::snapshot();
        for has_one_queue in [true, false] {
            let mut backlog = match has_one_queue {
                true => Backlog::new(&client, &case, &[&queue], queues.len()),
                false => Backlog::on_each(&client, &case, &queues),
            };
            // On one queue, the first two to fail share scratch, and the third has its own.
            for runs in [2, 2, PRIVATE_BUFFERS - 1] {
                backlog.fail_last();
                backlog.run_last(&client, runs);
            }
            wait_for_the_driver();
            clear_cache();
            wait_until(|| layer::tracker::snapshot() == held_before);
        }
    }))
    .run();
}

#[test]
fn later_calls_free_what_failed_ones_held() {
    with_scratch(Process::of(Driver::Real, || {
        let (client, case) = (Client::open(), extended(cases::sgemm()));
        let Some(queue) = out_of_order_queue(&client).filter(|_| is_pocl(&client)) else { return };
        let mut backlog = Backlog::new(&client, &case, &[&queue], 2 * PRIVATE_BUFFERS);
        (0..2 * PRIVATE_BUFFERS).for_each(|_| backlog.fail_last());
        (0..100).for_each(|_| Backlog::new(&client, &case, &[&queue], 1).run_last(&client, 1));
        wait_for_the_driver();
        // The pool keeps one buffer, with the event of its last use.
        assert_eq!([Kind::Buffer, Kind::Event].map(layer::tracker::count), [1, 1]);
    }))
    .run();
}

/// PoCL touches the event of a failed launch again when the launch's other dependencies end.
#[test]
fn the_launches_of_a_failed_call_stay_retained_until_all_that_they_waited_for_has_ended() {
    Process::of(Driver::Stub, || {
        let _units = layer::override_query(CL_DEVICE_MAX_COMPUTE_UNITS, 16u32.to_ne_bytes());
        let _two_launches = crate::split_k::without_handover();
        let split_k = Product::plain(Precision::Single, [29, 27, 5001]);
        let (client, case) = (Client::open(), extended(split_k.case()));
        if !is_pocl(&client) {
            return;
        }
        let (uploaded, blocker) = (client.upload(&case), client.block_queue(&client.queue));
        let [failing, late] = [(); 2].map(|()| user_event(&client));
        let list = [failing.get(), late.get()];
        let wait = |x: &mut OxBlastGemmArguments| (x.wait_count, x.wait_list) = (2, list.as_ptr());
        let launches =
            layer::record(|| drop(enqueue(&uploaded, &[&client.queue], wait).unwrap())).launches();
        assert!(launches.len() > 1, "the product is not split");
        let references = || -> Vec<_> {
            clear_cache();
            launches.iter().map(|x| layer::tracker::references(x.event.unwrap())).collect()
        };
        set_user_event_status(failing.get(), CL_INVALID_OPERATION).unwrap();
        assert!(!references().contains(&0));
        set_user_event_status(late.get(), CL_COMPLETE).unwrap();
        assert!(!references().contains(&0));
        drop(blocker);
        wait_for_the_driver();
        assert_eq!(references(), vec![0; launches.len()]);
    })
    .env("OXBLAST_KERNELS", "gpu")
    .run();
}

/// PoCL walks an event's list of callbacks to add one.
#[test]
fn calls_that_all_wait_for_one_event_add_no_callback_to_it() {
    with_scratch(Process::of(Driver::Real, || {
        let (client, case) = (Client::open(), extended(cases::sgemm()));
        let Some(queue) = out_of_order_queue(&client) else { return };
        let (uploads, start) = ([(); 300].map(|()| client.upload(&case)), user_event(&client));
        let mut events = Vec::new();
        let records = uploads
            .each_ref()
            .map(|x| layer::record(|| events.push(enqueue_after(&start, x, &[&queue]))));
        let mut callbacks = records.iter().flat_map(|x| x.named("clSetEventCallback"));
        assert!(callbacks.all(|call| call.objects != [Kind::Event.of(start.get())]));
        assert_eq!(records.iter().map(scratch_buffers).sum::<usize>(), PRIVATE_BUFFERS + 1);
        assert_eq!(records[299].0.len(), records[99].0.len());

        set_user_event_status(start.get(), CL_COMPLETE).unwrap();
        uploads.iter().zip(&events).for_each(|(x, done)| x.check(&client.queue, done).unwrap());
    }))
    .run();
}

#[test]
fn a_chain_that_goes_round_several_queues_takes_few_buffers_and_gives_the_same_bits() {
    with_scratch(Process::of(Driver::Real, || {
        let (client, case) = (Client::open(), extended(cases::sgemm()));
        let alone = client.upload(&case);
        enqueue(&alone, &[&client.queue], |_| ()).unwrap().wait().unwrap();
        let expected = alone.read(&client.queue).unwrap();
        const QUEUES: usize = 8;
        for (order, spare) in [(Order::InOrder, 0), (Order::OutOfOrder, PRIVATE_BUFFERS + QUEUES)] {
            let queues = [order; QUEUES].map(|order| client.new_queue(order));
            let (uploads, start) = ([(); 400].map(|()| client.upload(&case)), user_event(&client));
            let mut link = None;
            let record = layer::record(|| {
                for (uploaded, queue) in uploads.iter().zip(queues.iter().cycle()) {
                    let done = enqueue_after(link.as_ref().unwrap_or(&start), uploaded, &[queue]);
                    link = Some(command_after(&client, queue, &done));
                    queue.flush().unwrap();
                }
            });
            assert!(scratch_buffers(&record) <= QUEUES + spare, "{}", scratch_buffers(&record));
            set_user_event_status(start.get(), CL_COMPLETE).unwrap();
            link.unwrap().wait().unwrap();
            assert!(uploads.iter().all(|x| x.read(&client.queue).unwrap() == expected));
        }
    }))
    .run();
}

/// If the two calls shared scratch, the first to be ready would hold it while it waits for the
/// other.
#[test]
fn a_command_that_waits_for_another_queues_call_may_come_in_the_middle_of_a_call() {
    with_scratch(Process::of(Driver::Real, || {
        let (client, case) = (Client::open(), extended(cases::sgemm()));
        let queues = [Order::InOrder; PRIVATE_BUFFERS + 1].map(|order| client.new_queue(order));
        let mut backlog = Backlog::on_each(&client, &case, &queues);
        let (uploaded, past) = (client.upload(&case), user_event(&client));
        set_user_event_status(past.get(), CL_COMPLETE).unwrap();
        let queue = client.new_queue(Order::InOrder);
        let done = thread::scope(|scope| {
            let gate = Gate::before_first(Call::is_launch);
            let call = spawn(scope, || enqueue_after(&past, &uploaded, &[&queue]));
            gate.wait_for_arrival();
            command_after(&client, &queue, &backlog.0[PRIVATE_BUFFERS].2);
            gate.open();
            call.join()
        });
        backlog.run_last(&client, queues.len());
        uploaded.check(&client.queue, &done).unwrap();
    }))
    .run();
}
