// The functions of clblast.h. Each one only converts its arguments and calls the C interface.
// The build renames the namespace; codegen/cpp_exports.rs says why.

#define CL_TARGET_OPENCL_VERSION 120

#include <complex>
#include <new>
#include <vector>

#include "clblast.h"
#include "clblast_c.h"
#include "oxblast.h"

namespace {

using Parameters = std::unordered_map<std::string, size_t>;

// Real scalars, and arrays of them, are the same in both languages.
template <typename T>
T to_c(T value) {
  return value;
}

cl_float2 to_c(std::complex<float> value) { return {{value.real(), value.imag()}}; }
cl_double2 to_c(std::complex<double> value) { return {{value.real(), value.imag()}}; }

// The layout is the same but the alignment is less, which the library allows for.
const cl_float2 *to_c(const std::complex<float> *values) {
  return reinterpret_cast<const cl_float2 *>(values);
}
const cl_double2 *to_c(const std::complex<double> *values) {
  return reinterpret_cast<const cl_double2 *>(values);
}

template <typename Work>
CLBlastStatusCode without_throwing(Work work) noexcept {
  try {
    return work();
  } catch (const std::bad_alloc &) {
    return CLBlastOpenCLOutOfHostMemory;
  } catch (...) {
    return CLBlastUnexpectedError;
  }
}

struct Retrieved {
  Parameters parameters;
  CLBlastStatusCode status = CLBlastSuccess;
};

void receive_parameter(const char *name, size_t value, void *user_data) noexcept {
  auto &retrieved = *static_cast<Retrieved *>(user_data);
  if (retrieved.status != CLBlastSuccess) return;
  retrieved.status = without_throwing([&] {
    retrieved.parameters[name] = value;
    return CLBlastSuccess;
  });
}

}  // namespace

namespace clblast {

#include "routines.inc"

StatusCode ClearCache() { return static_cast<StatusCode>(CLBlastClearCache()); }

StatusCode FillCache(cl_device_id device) {
  return static_cast<StatusCode>(CLBlastFillCache(device));
}

StatusCode RetrieveParameters(cl_device_id device, const std::string &kernel_name,
                              Precision precision, Parameters &parameters) {
  return static_cast<StatusCode>(without_throwing([&] {
    Retrieved retrieved;
    const CLBlastStatusCode status =
        OxBlastRetrieveParameters(device, kernel_name.c_str(),
                                  static_cast<CLBlastPrecision>(precision), receive_parameter,
                                  &retrieved);
    if (status != CLBlastSuccess) return status;
    if (retrieved.status == CLBlastSuccess) parameters.swap(retrieved.parameters);
    return retrieved.status;
  }));
}

StatusCode OverrideParameters(cl_device_id device, const std::string &kernel_name,
                              Precision precision, const Parameters &parameters) {
  return static_cast<StatusCode>(without_throwing([&] {
    std::vector<const char *> names;
    std::vector<size_t> values;
    for (const auto &parameter : parameters) {
      names.push_back(parameter.first.c_str());
      values.push_back(parameter.second);
    }
    return CLBlastOverrideParameters(device, kernel_name.c_str(),
                                     static_cast<CLBlastPrecision>(precision), names.size(),
                                     names.data(), values.data());
  }));
}

}  // namespace clblast
