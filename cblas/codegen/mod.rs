//! What `build.rs` generates from `functions.txt`.

pub mod exports;
pub mod functions;
pub mod header;

#[allow(dead_code, reason = "libclblast's generators use the rest")]
#[path = "../../codegen"]
mod core {
    pub mod c_text;
    pub mod enums;
    pub mod table;
    pub mod text;
}
