//! A call only enqueues, and its event covers all of its work.

use opencl3::event::{CL_COMPLETE, set_user_event_status};
use oxblast_guarantees::layer::{self, Kind, Launch, Record};
use oxblast_guarantees::{Client, Driver, Process, cases, enqueue};
use oxblast_verify::{Case, Library, Order, Value};

use crate::backlog::out_of_order_queue;
use crate::gemm_ex::{is_pending, user_event};

/// What a warm call may do besides asking, retaining and releasing.
const STEPS: [&str; 4] =
    ["clCreateBuffer", "clSetKernelArg", "clEnqueueNDRangeKernel", "clEnqueueMarkerWithWaitList"];

fn assert_only_enqueues(record: &Record, case: &Case) {
    for name in record.0.iter().map(|call| call.name) {
        let is_harmless = ["clGet", "clRetain", "clRelease"].iter().any(|it| name.starts_with(it));
        assert!(is_harmless || STEPS.contains(&name), "{case}\ncalled {name}");
    }
}

fn is_one_chain(launches: &[Launch]) -> bool {
    launches.windows(2).all(|pair| pair[1].follows(&pair[0]))
}

#[test]
fn every_function_returns_while_its_queue_is_blocked() {
    Process::of(Driver::Stub, || {
        let client = Client::open();
        for case in cases::shapes_of(cases::every_function(&client)) {
            let (uploaded, blocker) = (client.upload(&case), client.block_queue(&client.queue));
            let call = || enqueue(&uploaded, &client.queue).unwrap();
            let cold = call();
            assert_only_enqueues(&layer::record(|| drop(call())), &case);
            assert!(cold.command_execution_status().unwrap().0 > CL_COMPLETE, "{case}");
            drop(blocker);
            client.queue.finish().unwrap();
        }
    })
    .run_on_both_families();
}

#[test]
fn out_of_order_every_launch_follows_the_last_and_the_event_follows_all() {
    Process::of(Driver::Stub, || {
        let client = Client::open();
        let queue = client.new_queue(Order::OutOfOrder);
        if queue.properties().unwrap() == 0 {
            return oxblast_verify::settings::report_skip("out-of-order queues: there are none");
        }
        let mut longest = 0;
        for case in cases::shapes_of(cases::every_function(&client)) {
            // While the queue is blocked no event ends, so no two have the same address.
            let (uploaded, blocker) = (client.upload(&case), client.block_queue(&queue));
            let mut event = None;
            let launches = layer::record(|| event = enqueue(&uploaded, &queue).ok()).launches();
            let event = Kind::Event.of(event.as_ref().expect("the call succeeds").get());
            assert!(is_one_chain(&launches), "{case}");
            assert!(launches.last().is_none_or(|last| last.event == Some(event)), "{case}");
            longest = longest.max(launches.len());

            let call = || assert_eq!(Client::call_without_event(&case, &uploaded, &queue), 0);
            assert!(is_one_chain(&layer::record(call).launches()), "{case}");
            drop(blocker);
            queue.finish().unwrap();
        }
        assert!(longest > 1, "no case had two launches, so nothing was tested");
    })
    .env("OXBLAST_KERNELS", "gpu")
    .run();
}

#[test]
fn every_launch_of_an_extension_comes_after_its_wait_list() {
    Process::of(Driver::Stub, || {
        let client = Client::open();
        let Some(queue) = out_of_order_queue(&client) else { return };
        let cases = cases::shapes_of(cases::every_function(&client));
        for case in cases.into_iter().filter(|case| case.function.routine.is_extension) {
            let (uploaded, gate) = (client.upload(&case), user_event(&client));
            let call = || uploaded.enqueue_after(&[&gate], &Library::Linked, &queue).unwrap();
            let mut done = None;
            let launches = layer::record(|| done = Some(layer::as_library(call))).launches();
            let gate_id = Kind::Event.of(gate.get());
            assert!(
                launches.first().is_none_or(|first| first.waits_for.contains(&gate_id)),
                "{case}"
            );
            assert!(is_one_chain(&launches) && is_pending(&done.unwrap()), "{case}");
            set_user_event_status(gate.get(), CL_COMPLETE).unwrap();
            queue.finish().unwrap();
        }
    })
    .run_on_both_families();
}

#[test]
fn blocked_work_outlives_the_cache_and_gives_right_results() {
    Process::of(Driver::Real, || {
        let (client, case) = (Client::open(), cases::sgemm());
        let queue = client.new_queue(Order::OutOfOrder);
        let (uploads, blocker) =
            ([(); 8].map(|()| client.upload(&case)), client.block_queue(&queue));
        let events = uploads.each_ref().map(|uploaded| enqueue(uploaded, &queue).unwrap());
        client.run(&case);
        oxblast_guarantees::override_panels(client.target.device, 8);
        client.run(&case);
        oxblast_guarantees::clear_cache();
        drop(blocker);
        for (uploaded, event) in uploads.iter().zip(&events) {
            uploaded.check(&queue, event).unwrap();
        }
    })
    .run();
}

#[test]
fn out_of_order_a_call_without_work_does_not_wait_for_unrelated_commands() {
    Process::of(Driver::Real, || {
        let (client, mut case) = (Client::open(), cases::sgemm());
        case.arguments.set("alpha", Value::Scalar(0.0.into()));
        case.arguments.set("beta", Value::Scalar(1.0.into()));
        let Some(queue) = out_of_order_queue(&client) else { return };
        let (uploaded, never) = (client.upload(&case), user_event(&client));
        // SAFETY: the list holds a live event.
        let unrelated = unsafe { queue.enqueue_marker_with_wait_list(&[never.get()]) }.unwrap();
        let record = layer::record(|| enqueue(&uploaded, &queue).unwrap().wait().unwrap());
        assert!(record.launches().is_empty() && is_pending(&unrelated));
    })
    .run();
}
