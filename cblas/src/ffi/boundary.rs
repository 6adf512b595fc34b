//! Where a call that has no shortcut is routed. Whatever the device does not do goes, unchanged, to
//! the program's own BLAS.
//!
//! Without one, a call that fails must not return as if it had not, and BLAS has no status. So an
//! illegal argument goes to xerbla, and anything else ends the process.
//!
//! We hold nothing while xerbla may run, so a program's own may throw or `longjmp`.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::symbol::Call;
use super::xerbla;
use crate::account::{self, Route};
use crate::device;
use crate::failure::{Failure, Result, catching, tell};
use crate::fallback::{Function, step_aside};
use crate::host::Integers;
use crate::number::Number;
use crate::offload::{self, Contest, Demand};
use crate::process::floating_point;
use crate::routines::lapack::Factorization;
use crate::tiled::{self, Kind, OnFailure, Problem};

thread_local! {
    /// Netlib's CBLAS calls its Fortran BLAS, which is this library again.
    static IS_IN_HOST_CALL: Cell<bool> = const { Cell::new(false) };
}

/// Outside level 3 and LAPACK, the host is done before a device has the operands.
pub fn other<R: Default>(
    call: Call,
    work: impl FnOnce() -> Result<R>,
    forward: impl FnOnce(Function) -> R,
) -> R {
    let Some(fallback) = &call.binding().fallback else { return alone(call, work) };
    if !offload::sends_everything() {
        // Even the shortcut adds a tenth to the shortest dot products.
        if !count_small(call, fallback.function) {
            step_aside(call.symbol.name, call.caller, fallback.function);
        }
        return forward(fallback.function);
    }
    let route = match obstacle(call) {
        Some(route) => route,
        None => match device::open_accelerator().and_then(|_| counted(call, work)) {
            Ok((result, _)) => return result,
            Err(failure) => route_after(call, &failure),
        },
    };
    account::count(call.symbol.routine, route, Duration::ZERO);
    forward(fallback.function)
}

pub fn level3<T: Number>(
    call: Call,
    is_small: bool,
    decode: impl FnOnce() -> Result<Problem<T>>,
    forward: impl FnOnce(Function),
) {
    let Some(fallback) = &call.binding().fallback else {
        return not_in_the_host_blas(call, decode);
    };
    if IS_IN_HOST_CALL.get() {
        return forward(fallback.function);
    }
    if is_small && !offload::sends_everything() {
        count_small(call, fallback.function);
        return forward(fallback.function);
    }
    match catching(decode) {
        Ok(problem) => {
            let contest = Contest { routine: call.symbol.routine.name, library: &fallback.library };
            compete_in_tiles(call, contest, &problem, || forward(fallback.function));
        }
        // It may be legal there, as `CblasConjNoTrans` is in OpenBLAS.
        Err(_) => {
            account::count(call.symbol.routine, Route::IllegalArgument, Duration::ZERO);
            forward(fallback.function);
        }
    }
}

/// Many a BLAS lacks GEMMT, which its GEMM can do.
fn not_in_the_host_blas<T: Number>(call: Call, decode: impl FnOnce() -> Result<Problem<T>>) {
    match (catching(decode), call.host_gemm()) {
        (Ok(problem @ Problem { kind: Kind::General { .. }, .. }), Some((gemm, library))) => {
            let contest = Contest { routine: call.symbol.routine.name, library };
            compete_in_tiles(call, contest, &problem, || gemm.compute(&problem));
        }
        (Err(failure), _) => fail(call, failure),
        (Ok(problem), _) => alone(call, || tiled::compute(&problem, OnFailure::Abandon)),
    }
}

/// LAPACK's own routine may call BLAS, and those calls may go to the device.
///
/// # Safety
/// `info` is the routine's argument of that name.
pub unsafe fn lapack<T: Number>(
    call: Call,
    is_small: bool,
    info: *mut c_void,
    decode: impl FnOnce() -> Result<Factorization<T>>,
    forward: impl FnOnce(Function),
) {
    let Some(fallback) = &call.binding().fallback else {
        let (decoded, bits) = (catching(decode), call.symbol.integer_bits);
        if let Err(Failure::IllegalArgument { position }) = decoded {
            // SAFETY: the caller's contract.
            unsafe { Integers::new(info) }.write(&[-position], bits);
        }
        return alone(call, || decoded?.compute(bits, OnFailure::Abandon));
    };
    if is_small && !offload::sends_everything() {
        count_small(call, fallback.function);
        return forward(fallback.function);
    }
    let Ok(problem) = catching(decode) else {
        account::count(call.symbol.routine, Route::IllegalArgument, Duration::ZERO);
        return forward(fallback.function);
    };
    let contest = Contest { routine: call.symbol.routine.name, library: &fallback.library };
    let on_device = (!problem.has_overlap())
        .then_some(|| problem.compute(call.lapack_integer_bits(), OnFailure::Restore));
    compete::<T>(call, contest, || problem.demand(), on_device, || forward(fallback.function));
}

fn compete_in_tiles<T: Number>(
    call: Call,
    contest: Contest,
    problem: &Problem<T>,
    on_host: impl FnOnce(),
) {
    let on_device =
        (!problem.overwrites_an_input()).then_some(|| tiled::compute(problem, OnFailure::Restore));
    compete::<T>(call, contest, || problem.demand(), on_device, || as_host_call(on_host));
}

/// Does a legal call on the device if that is better and works, and otherwise on the host. There is
/// no `on_device` if its operands overlap.
fn compete<T: Number>(
    call: Call,
    contest: Contest,
    demand: impl Fn() -> Demand,
    on_device: Option<impl FnOnce() -> Result<()>>,
    on_host: impl FnOnce(),
) {
    let called = Instant::now();
    if let Some(route) = obstacle(call) {
        on_host();
        account::count(call.symbol.routine, route, called.elapsed());
        return;
    }
    // Its arithmetic is not the program's.
    let demand = floating_point::keeping_flags(demand);
    let try_device = || {
        let route = offload::route::<T>(contest, demand, call.host_gemm().map(|(gemm, _)| gemm))?;
        if route == Route::Device {
            let Some(on_device) = on_device else { return Ok(Route::Overlap) };
            device::open_accelerator()?;
            let ((), time) = counted(call, on_device)?;
            offload::learn(contest, demand, route, time);
        }
        Ok(route)
    };
    let route =
        as_host_call(|| catching(try_device)).unwrap_or_else(|failure| route_after(call, &failure));
    if route != Route::Device {
        let start = if route == Route::NotFinite { called } else { Instant::now() };
        on_host();
        let time = start.elapsed();
        account::count(call.symbol.routine, route, time);
        offload::learn(contest, demand, route, time);
    }
}

fn as_host_call<R>(work: impl FnOnce() -> R) -> R {
    let was_in_host_call = IS_IN_HOST_CALL.replace(true);
    let result = work();
    IS_IN_HOST_CALL.set(was_in_host_call);
    result
}

fn obstacle(call: Call) -> Option<Route> {
    offload::obstacle().or(call.binding().refusal.get().copied())
}

/// Tells whether further calls are to be counted too. Otherwise they take the shortcut.
fn count_small(call: Call, fallback: Function) -> bool {
    let goes_on = account::count(call.symbol.routine, Route::Small, Duration::ZERO);
    if !goes_on {
        call.open_shortcut(fallback);
    }
    goes_on
}

/// Runs our own routine, and gives its time too.
fn counted<R>(call: Call, work: impl FnOnce() -> Result<R>) -> Result<(R, Duration)> {
    let start = Instant::now();
    device::take_was_used();
    let result = catching(work)?;
    let route = if device::take_was_used() { Route::Device } else { Route::Library };
    let time = start.elapsed();
    account::count(call.symbol.routine, route, time);
    Ok((result, time))
}

/// Takes note of a failure that the host will make up for.
fn route_after(call: Call, failure: &Failure) -> Route {
    static HAS_TOLD: AtomicBool = AtomicBool::new(false);
    let route = match failure {
        // The next call may do better.
        Failure::IllegalArgument { .. } => return Route::IllegalArgument,
        Failure::InsideTheLoader => return Route::InsideTheLoader,
        Failure::NotFinite => return Route::NotFinite,
        Failure::TooLarge { .. } | Failure::OutOfMemory => return Route::DeviceFailed,
        Failure::NoDevice(_) => Route::NoDevice,
        Failure::Oxblast(clblast::Error::NoDoublePrecision) => Route::NoDoublePrecision,
        _ => Route::DeviceFailed,
    };
    let is_news = route == Route::DeviceFailed || offload::is_requested();
    if is_news && !HAS_TOLD.swap(true, Ordering::Relaxed) {
        tell(&format!("{} stays on the host: {failure}", call.symbol.routine.name));
    }
    *call.binding().refusal.get_or_init(|| Box::new(route))
}

fn alone<R: Default>(call: Call, work: impl FnOnce() -> Result<R>) -> R {
    counted(call, work).map_or_else(|failure| fail(call, failure), |(result, _)| result)
}

fn fail<R: Default>(call: Call, failure: Failure) -> R {
    if let Failure::IllegalArgument { position } = failure {
        drop(failure);
        xerbla::report(call, position);
        return R::default();
    }
    let name = call.symbol.name.to_string_lossy();
    tell(&format!("{name} failed: {failure}\n  The program has no other BLAS that could do it."));
    std::process::abort()
}
