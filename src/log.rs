//! The trace that `OXBLAST_LOG` turns on. Nothing else in the library prints.

use std::fmt::Arguments;
use std::io::Write;

use once_cell::sync::Lazy;

pub static ENABLED: Lazy<bool> =
    Lazy::new(|| crate::settings::switch("OXBLAST_LOG").unwrap_or(false));

/// Writes a line to standard error if the trace is on.
macro_rules! trace {
    ($($message:tt)*) => {
        if *$crate::log::ENABLED {
            $crate::log::write(format_args!($($message)*));
        }
    };
}
pub(crate) use trace;

pub fn write(message: Arguments) {
    // One write keeps the lines of different threads apart.
    let line = format!("oxblast {:?}: {message}\n", std::thread::current().id());
    // A closed standard error must not fail the call that is being traced.
    let _ = std::io::stderr().write_all(line.as_bytes());
}
