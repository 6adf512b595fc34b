//! The mangled symbols of `clblast.h`. Their bodies are in `shim.cpp`, and
//! `codegen/cpp_exports.rs` says why they are reached by a jump.

#[cfg(not(target_env = "msvc"))]
macro_rules! export_jump {
    ($instruction:literal, $public_name:literal => $shim_name:literal) => {
        const _: () = {
            unsafe extern "C" {
                #[link_name = $shim_name]
                fn shim();
            }

            // SAFETY: the body is one jump, which leaves the arguments and the return address as
            // they are. The shim's function has the signature that the public name spells out.
            #[unsafe(naked)]
            #[unsafe(export_name = $public_name)]
            unsafe extern "C" fn export() {
        std::arch::naked_asm!(concat!($instruction, " {}"), sym shim)
            }
        };
    };
}

include!(concat!(env!("OUT_DIR"), "/cpp_exports.rs"));
