// Some of Hopper's instructions need the target sm_90a, which the OpenCL compiler does not offer.
// So they pass through it as PTX comments. src/vendor/nvidia/ptx.rs then removes this mark, changes
// the target, and has the PTX built again.
//
// Needs: a `Source` that patches its binary in this way.
// Supplies: SM_90A, the prefix for such an instruction, SM_90A_DIRECTIVE and SKIP_FIRST_BUILD.

#define SM_90A "//sm_90a "

// OpenCL C has no way to write this directive, which is moved from the kernel's body to its head.
#define SM_90A_DIRECTIVE(text) asm volatile("//directive " text)

// The first build is only for its PTX. An exit, which is a comment in the second, keeps it short.
#define SKIP_FIRST_BUILD asm volatile(SM_90A "/*\n exit;\n" SM_90A "*/")
