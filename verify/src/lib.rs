//! Seeded cases and host references for every routine, shared by the tests and `oxblast check`.
//!
//! A [`Case`] is plain data: named arguments, host buffers, and what they must hold afterwards.
//! It can be sent to any [`Library`] with CLBlast's C interface, or to a [`Cblas`].
//!
//! ```no_run
//! use oxblast_verify::{Case, Library, Order, Scale, Target, functions};
//!
//! let target = Target::open(None)?;
//! let queue = target.queue(Order::InOrder)?;
//! for function in functions() {
//!     let case = Case::new(function, Scale::Small, 1);
//!     let uploaded = case.upload(&target.context)?;
//!     let event = uploaded.enqueue(&Library::Linked, &queue)?;
//!     uploaded.check(&queue, &event)?;
//! }
//! # Ok::<(), oxblast_verify::Failure>(())
//! ```

mod arguments;
mod builder;
mod case;
mod catalog;
#[allow(unsafe_code)]
mod cblas;
#[allow(unsafe_code)]
mod device;
mod expectation;
mod extended;
mod factors;
mod failure;
mod generators;
mod host;
pub mod layer;
#[allow(unsafe_code)]
mod library;
mod placement;
mod precision;
#[allow(unsafe_code)]
mod run;
#[allow(unsafe_code)]
pub mod settings;
mod sizes;
mod storage;
mod sum;

pub use arguments::{Arguments, Value};
pub use case::Case;
pub use catalog::{Function, constant, function, functions};
pub use cblas::{Cblas, CblasEntry};
pub use device::{Order, Target, choose_device, devices};
pub use extended::Inputs;
pub use failure::Failure;
pub use host::HostBuffer;
pub use library::{Call, Entry, Library};
pub use num_complex::Complex64;
pub use oxblast_codegen::table;
pub use precision::Precision;
pub use run::Uploaded;
pub use sizes::Scale;

include!(concat!(env!("OUT_DIR"), "/for_each_routine.rs"));
