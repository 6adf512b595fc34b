@banner@

#ifndef CLBLAST_CLBLAST_H_
#define CLBLAST_CLBLAST_H_

#include <cstdlib>
#include <string>
#include <unordered_map>

@prelude@
/* The templates are defined in the library, for the types that each one lists. cl_half is also
 * `half` of clblast_half.h. No function throws. */
namespace clblast {

@enums@
@routines@
/** Lets go of every context, kernel and scratch buffer. Binaries on disk stay. */
PUBLIC_API StatusCode ClearCache();

/** Compiles the kernels that common calls of every routine need on a device. */
PUBLIC_API StatusCode FillCache(cl_device_id device);

/**
 * Sets `parameters` to those of one of CLBlast's kernels, such as "Xgemm": the values last given to
 * OverrideParameters, or else defaults. A failure leaves it as it was.
 */
PUBLIC_API StatusCode RetrieveParameters(cl_device_id device, const std::string &kernel_name,
    Precision precision, std::unordered_map<std::string, size_t> &parameters);

/**
 * Remembers tuning parameters for one of CLBlast's kernels. Each of its parameters must be there,
 * and other names are ignored. The values change neither results nor speed: our kernels differ.
 */
PUBLIC_API StatusCode OverrideParameters(cl_device_id device, const std::string &kernel_name,
    Precision precision, const std::unordered_map<std::string, size_t> &parameters);

}  // namespace clblast

#endif  // CLBLAST_CLBLAST_H_
