@banner@

#ifndef CLBLAST_CLBLAST_H_
#define CLBLAST_CLBLAST_H_

#include <cstdlib>
#include <string>
#include <unordered_map>

@prelude@
/* The templates are defined in the library, for the types that each one lists. cl_half is also
 * `half` of clblast_half.h. No function throws. With MSVC, the const of a handle is part of the
 * function's name. */
namespace clblast {

@enums@
@routines@
/** Releases every context, kernel and scratch buffer. Binaries on disk stay. */
PUBLIC_API StatusCode ClearCache();

/** Compiles the kernels that common calls of CLBlast's routines need on a device. */
PUBLIC_API StatusCode FillCache(const cl_device_id device);

/**
 * Adds to `parameters` those of one of CLBlast's kernels, such as "Xgemm": the values last given to
 * OverrideParameters, or else defaults. It removes all earlier OXBLAST_ names, so give each tuned
 * kernel a map of its own. A failure leaves the map as it was.
 */
PUBLIC_API StatusCode RetrieveParameters(const cl_device_id device, const std::string &kernel_name,
    const Precision precision, std::unordered_map<std::string, size_t> &parameters);

/**
 * Sets tuning parameters for one of CLBlast's kernels. Each of its own must be there, though only
 * the OXBLAST_ names that a tuner gives have any effect: our kernels differ. Others are ignored.
 */
PUBLIC_API StatusCode OverrideParameters(const cl_device_id device, const std::string &kernel_name,
    const Precision precision, const std::unordered_map<std::string, size_t> &parameters);

/* Each Tune function searches for the fastest parameters on the queue's device, and adds to
 * `parameters`, as RetrieveParameters does, what OverrideParameters takes for the kernel of its
 * name. It runs for at most about `fraction` of a minute, where 0 stands for 1. T is any of the
 * five element types. */

/** Tunes AXPY and the other element-wise routines. */
template <typename T>
StatusCode TuneXaxpy(cl_command_queue *queue, const size_t n,
    const double fraction, std::unordered_map<std::string, size_t> &parameters);

/** Tunes DOT and the other reductions. */
template <typename T>
StatusCode TuneXdot(cl_command_queue *queue, const size_t n,
    const double fraction, std::unordered_map<std::string, size_t> &parameters);

/** Tunes products of a matrix and a vector. */
template <typename T>
StatusCode TuneXgemv(cl_command_queue *queue, const size_t m, const size_t n,
    const double fraction, std::unordered_map<std::string, size_t> &parameters);

/** Tunes updates of rank 1 and 2. */
template <typename T>
StatusCode TuneXger(cl_command_queue *queue, const size_t m, const size_t n,
    const double fraction, std::unordered_map<std::string, size_t> &parameters);

/** Tunes level 3, for sizes near these. */
template <typename T>
StatusCode TuneXgemm(cl_command_queue *queue, const size_t m, const size_t n, const size_t k,
    const double fraction, std::unordered_map<std::string, size_t> &parameters);

/** Tunes the same as TuneXgemm. */
template <typename T>
StatusCode TuneXgemmDirect(cl_command_queue *queue, const size_t m, const size_t n, const size_t k,
    const double fraction, std::unordered_map<std::string, size_t> &parameters);

/** Tunes copies of matrices. */
template <typename T>
StatusCode TuneCopy(cl_command_queue *queue, const size_t m, const size_t n,
    const double fraction, std::unordered_map<std::string, size_t> &parameters);

/** Tunes the same as TuneCopy. */
template <typename T>
StatusCode TunePad(cl_command_queue *queue, const size_t m, const size_t n,
    const double fraction, std::unordered_map<std::string, size_t> &parameters);

/** Tunes copies of matrices, on one that transposes. */
template <typename T>
StatusCode TuneTranspose(cl_command_queue *queue, const size_t m, const size_t n,
    const double fraction, std::unordered_map<std::string, size_t> &parameters);

/** Tunes the same as TuneTranspose. */
template <typename T>
StatusCode TunePadtranspose(cl_command_queue *queue, const size_t m, const size_t n,
    const double fraction, std::unordered_map<std::string, size_t> &parameters);

/** Tunes the same as TuneXgemm, which does most of the work of TRSM. */
template <typename T>
StatusCode TuneInvert(cl_command_queue *queue, const size_t m, const size_t n, const size_t k,
    const double fraction, std::unordered_map<std::string, size_t> &parameters);

}  // namespace clblast

#endif  // CLBLAST_CLBLAST_H_
