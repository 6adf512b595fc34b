//! What `build.rs` generates from `routines.txt` and `enums.txt`.

pub mod api;
pub mod arguments;
pub mod c_headers;
pub mod c_text;
#[cfg(feature = "cpp")]
pub mod cpp_exports;
pub mod cpp_source;
pub mod enums;
pub mod exports;
pub mod profiles;
pub mod python;
pub mod table;
pub mod text;
