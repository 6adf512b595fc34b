//! The application's side of a scenario.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use clblast::ffi::{CLBlastClearCache, CLBlastFillCache, CLBlastOverrideParameters};
use opencl3::command_queue::CommandQueue;
use opencl3::event::{CL_COMPLETE, Event, create_user_event, set_user_event_status};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_WRITE_ONLY};
use opencl3::{context::Context, device::Device};
use oxblast_verify::layer::{Layer, LayerCase};
use oxblast_verify::{
    Call, Case, Failure, HostBuffer, Library, Order, Target, Uploaded, constant, settings,
};

use crate::layer::{self, Driver, as_library};

/// A context on the device under test, with a queue.
pub struct Client {
    pub queue: CommandQueue,
    pub target: Target,
}

impl Client {
    pub fn open() -> Self {
        // Where nothing is computed any device will do, and a CPU's contexts are the cheapest.
        let cpu = (layer::driver() == Driver::Stub).then(|| Target::open(Some("cpu")).ok());
        Self::on(cpu.flatten().unwrap_or_else(settings::target))
    }

    pub fn on(target: Target) -> Self {
        Self { queue: target.queue(Order::InOrder).expect("a queue"), target }
    }

    /// A client for each device, all in one context.
    pub fn sharing_a_context<const N: usize>(devices: [Device; N]) -> [Self; N] {
        let ids = devices.map(|device| device.id());
        let shared = Context::from_devices(&ids, &[], None, null_mut()).expect("a context");
        devices.map(|device| {
            // SAFETY: the context is live, and the new reference goes to the wrapper.
            assert_eq!(unsafe { opencl_sys::clRetainContext(shared.get()) }, 0);
            Self::on(Target { device, context: Context::wrap_cl_context(shared.get(), &device) })
        })
    }

    pub fn new_queue(&self, order: Order) -> CommandQueue {
        self.target.queue(order).expect("a queue")
    }

    pub fn upload<'a>(&self, case: &'a Case) -> Uploaded<'a> {
        case.upload(&self.target.context).expect("buffers")
    }

    /// Like `upload`, but kernels may only write the buffer number `output`.
    pub fn upload_with_write_only<'a>(&self, case: &'a Case, output: usize) -> Uploaded<'a> {
        let upload = |(position, host): (usize, &HostBuffer)| {
            let flags =
                CL_MEM_COPY_HOST_PTR | if position == output { CL_MEM_WRITE_ONLY } else { 0 };
            let (bytes, data) = (host.bytes().len(), host.bytes().as_ptr().cast_mut().cast());
            // SAFETY: OpenCL only reads the bytes, and has copied them when it returns.
            unsafe { Buffer::create(&self.target.context, flags, bytes, data) }.expect("a buffer")
        };
        case.with_buffers(case.buffers.iter().enumerate().map(upload).collect())
    }

    /// Makes the call and waits for it. With a real driver it also checks the results.
    pub fn try_run(&self, case: &Case) -> Result<(), Failure> {
        let uploaded = self.upload(case);
        let event = enqueue(&uploaded, &self.queue)?;
        match layer::driver() {
            Driver::Real => uploaded.check(&self.queue, &event),
            Driver::Stub => Ok(event.wait()?),
        }
    }

    /// As `try_run`.
    pub fn try_layer(&self, layer: Layer) -> Result<(), Failure> {
        let case = LayerCase::new(layer);
        let uploaded = case.upload(&self.target.context)?;
        as_library(|| uploaded.enqueue(&self.queue))?.wait()?;
        match layer::driver() {
            Driver::Real => case.compare(&uploaded.read(&self.queue)?),
            Driver::Stub => Ok(()),
        }
    }

    pub fn run(&self, case: &Case) {
        self.try_run(case).unwrap_or_else(|failure| panic!("{case}\n{failure}"));
    }

    /// The status of a call whose results, if it succeeds, must be right.
    pub fn status_of(&self, case: &Case) -> i32 {
        match self.try_run(case) {
            Ok(()) => 0,
            Err(Failure::Status { code, .. }) => code,
            Err(failure) => panic!("{case}\n{failure}"),
        }
    }

    /// Makes a call that asks for no event, and gives its status.
    pub fn call_without_event(case: &Case, uploaded: &Uploaded, queue: &CommandQueue) -> i32 {
        let (arguments, buffers) = (&case.arguments, &uploaded.handles());
        let call =
            Call { arguments, buffers, wait_list: &[], queue: &mut queue.get(), event: null_mut() };
        let entry = Library::Linked.entry(case.function).expect("a linked function");
        // SAFETY: the handles are alive, and a case's arrays are as long as its batch.
        as_library(|| unsafe { entry.call(&call) })
    }

    /// Keeps whatever is put on `queue` from running, until the result is dropped.
    pub fn block_queue(&self, queue: &CommandQueue) -> QueueBlocker {
        let event = Event::new(create_user_event(self.target.context.get()).expect("an event"));
        // SAFETY: the list has one live event, and no event is asked for.
        let status = unsafe {
            opencl_sys::clEnqueueBarrierWithWaitList(queue.get(), 1, &event.get(), null_mut())
        };
        assert_eq!(status, 0);
        QueueBlocker(event)
    }
}

#[must_use]
pub struct QueueBlocker(Event);

impl Drop for QueueBlocker {
    fn drop(&mut self) {
        set_user_event_status(self.0.get(), CL_COMPLETE).expect("the queue is unblocked");
    }
}

pub fn enqueue(uploaded: &Uploaded, queue: &CommandQueue) -> Result<Event, Failure> {
    as_library(|| uploaded.enqueue(&Library::Linked, queue))
}

pub fn clear_cache() {
    assert_eq!(as_library(|| CLBlastClearCache()), 0);
}

pub fn fill_cache(device: Device) -> i32 {
    // SAFETY: the device is null or live.
    as_library(|| unsafe { CLBlastFillCache(device.id()) })
}

/// Gives each of the named parameters the value 8, in single precision.
pub fn override_parameters(device: Device, kernel: &str, names: &[&str]) -> i32 {
    let c_string = |text: &str| CString::new(text).expect("no NUL");
    let (kernel, names) =
        (c_string(kernel), names.iter().copied().map(c_string).collect::<Vec<_>>());
    let mut pointers: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
    let values = vec![8; names.len()];
    // SAFETY: the device is null or live, and both lists are as long as their count.
    as_library(|| unsafe {
        CLBlastOverrideParameters(
            device.id(),
            kernel.as_ptr(),
            constant("Precision", "Single"),
            names.len(),
            pointers.as_mut_ptr(),
            if values.is_empty() { null() } else { values.as_ptr() },
        )
    })
}

/// Gives SGEMM in the CPU family another kernel, with panels of so many columns.
pub fn override_panels(device: Device, panel_cols: usize) {
    let (kernel, single) = ("Xgemm", clblast::Precision::Single);
    let mut parameters = clblast::retrieve_parameters(&device, kernel, single).expect("a kernel");
    let ours = [
        ("LANES", 4),
        ("PANEL_VECTORS", 1),
        ("PANEL_COLS", panel_cols),
        ("DEPTHS", 16),
        ("PACKED_PANELS", 2),
        ("BLOCK", 48),
    ];
    parameters.extend(ours.map(|(name, value)| (format!("OXBLAST_GEMM_{name}"), value)));
    as_library(|| clblast::override_parameters(&device, kernel, single, &parameters))
        .expect("they are right");
}
