// The C++ interface. It only forwards to C, so this tests each way that an argument can travel:
// scalars of every type, arrays of them, default arguments, references, strings and maps.
// The numbers are small integers, which every precision holds exactly.

#include <clblast.h>
#include <clblast_half.h>

#include <complex>
#include <cstdio>
#include <vector>

#include "support.h"

#define EXPECT(condition) \
  if (!(condition)) fail("line %d: %s", __LINE__, #condition)

namespace {

using clblast::Layout;
using clblast::Precision;
using clblast::StatusCode;
using clblast::Transpose;
using clblast::Triangle;
using Parameters = std::unordered_map<std::string, size_t>;

cl_device_id device;
cl_context context;
cl_command_queue queue;

template <typename T>
class Buffer {
 public:
  explicit Buffer(std::vector<T> values) : count_(values.size()) {
    cl_int status;
    memory_ =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count_ * sizeof(T), values.data(), &status);
    check_status(status, "clCreateBuffer");
  }
  Buffer(const Buffer &) = delete;
  ~Buffer() { clReleaseMemObject(memory_); }

  operator cl_mem() const { return memory_; }

  bool holds(const std::vector<T> &expected) const {
    std::vector<T> values(count_);
    CHECK(clEnqueueReadBuffer(queue, memory_, CL_TRUE, 0, count_ * sizeof(T), values.data(), 0,
                              nullptr, nullptr));
    return values == expected;
  }

 private:
  size_t count_;
  cl_mem memory_;
};

// With A = (a) and B = (b), C = (c) becomes (alpha a b + beta c).
template <typename T>
void gemm(T alpha, T a, T b, T beta, T c, T expected) {
  const Buffer<T> a_buffer({a}), b_buffer({b}), c_buffer({c});
  CHECK(clblast::Gemm(Layout::kRowMajor, Transpose::kNo, Transpose::kYes, 1, 1, 1, alpha, a_buffer,
                      0, 1, b_buffer, 0, 1, beta, c_buffer, 0, 1, &queue));
  EXPECT(c_buffer.holds({expected}));
}

void gemm_with_event_and_temporary_buffer() {
  const Buffer<float> a({0, 1, 2, 3, 4, 5, 6}), b({0, 0, 7, 8, 9}), c({-1, -1, -1});
  size_t bytes = 99;
  CHECK(clblast::GemmTempBufferSize<float>(Layout::kColMajor, Transpose::kYes, Transpose::kNo, 2, 1,
                                           3, 1, 3, 2, 3, 1, 2, &queue, bytes));
  EXPECT(bytes == 0);

  cl_event event = nullptr;
  CHECK(clblast::Gemm(Layout::kColMajor, Transpose::kYes, Transpose::kNo, 2, 1, 3, 1.0f, a, 1, 3, b,
                      2, 3, 0.0f, c, 1, 2, &queue, &event, nullptr));
  CHECK(clWaitForEvents(1, &event));
  CHECK(clReleaseEvent(event));
  EXPECT(c.holds({-1, 50, 122}));
}

// Herk is named after its real scalars, and Her2k after both kinds.
template <typename Real>
void hermitian_updates() {
  using Complex = std::complex<Real>;
  const Buffer<Complex> a({Complex(1, 2)}), b({Complex(3, 1)}), c({Complex(4, 0)});
  CHECK(clblast::Herk<Real>(Layout::kRowMajor, Triangle::kUpper, Transpose::kNo, 1, 1, 2, a, 0, 1,
                            3, c, 0, 1, &queue));
  EXPECT(c.holds({Complex(22, 0)}));
  CHECK(clblast::Her2k(Layout::kRowMajor, Triangle::kUpper, Transpose::kNo, 1, 1, Complex(3, 1), a,
                       0, 1, b, 0, 1, Real(2), c, 0, 1, &queue));
  EXPECT(c.holds({Complex(64, 0)}));
}

// std::complex may be aligned to half of what cl_float2 and cl_double2 are.
template <typename Real>
void batch_of_loosely_aligned_scalars() {
  using Complex = std::complex<Real>;
  struct alignas(2 * sizeof(Real)) Loose {
    Real padding;
    Complex alphas[2];
  };
  const Loose scalars = {0, {Complex(1, 2), Complex(3, -1)}};
  const size_t x_offsets[] = {1, 0}, y_offsets[] = {0, 1};
  const Buffer<Complex> x({Complex(2, 0), Complex(0, 1)}), y({Complex(1, 0), Complex(1, 0)});
  CHECK(clblast::AxpyBatched(1, scalars.alphas, x, x_offsets, 1, y, y_offsets, 1, 2, &queue));
  EXPECT(y.holds({Complex(-1, 1), Complex(7, -2)}));
}

template <typename Real>
void real_and_complex() {
  using Complex = std::complex<Real>;
  gemm<Real>(2, 3, 5, 7, 11, 107);
  gemm<Complex>({1, 2}, {3, 0}, {0, 1}, {5, -7}, {2, 0}, {4, -11});
  hermitian_updates<Real>();
  batch_of_loosely_aligned_scalars<Real>();
}

void errors_come_back_as_status_codes() {
  const Buffer<float> x({1});
  const auto gemm = [&](Layout layout, size_t m, cl_command_queue *on) {
    return clblast::Gemm(layout, Transpose::kNo, Transpose::kNo, m, 1, 1, 1.0f, x, 0, 1, x, 0, 1,
                         0.0f, x, 0, 1, on);
  };
  EXPECT(gemm(Layout::kRowMajor, 0, &queue) == StatusCode::kInvalidDimension);
  EXPECT(gemm(Layout::kRowMajor, 2, &queue) == StatusCode::kInsufficientMemoryA);
  EXPECT(gemm(Layout::kRowMajor, 1, nullptr) == StatusCode::kInvalidCommandQueue);
  EXPECT(gemm(static_cast<Layout>(-7), 1, &queue) == StatusCode::kInvalidValue);
  EXPECT(clblast::FillCache(nullptr) != StatusCode::kSuccess);
}

void parameters_make_a_round_trip() {
  Parameters parameters;
  CHECK(clblast::RetrieveParameters(device, "Xaxpy", Precision::kSingle, parameters));
  EXPECT(parameters.size() == 3 && parameters.count("VW") && parameters.count("WPT"));

  parameters.at("WGS") *= 2;
  CHECK(clblast::OverrideParameters(device, "Xaxpy", Precision::kSingle, parameters));
  Parameters retrieved;
  CHECK(clblast::RetrieveParameters(device, "Xaxpy", Precision::kSingle, retrieved));
  EXPECT(retrieved == parameters);

  EXPECT(clblast::OverrideParameters(device, "Xaxpy", Precision::kSingle, {}) ==
         StatusCode::kMissingOverrideParameter);
  EXPECT(clblast::RetrieveParameters(device, "Xnothing", Precision::kSingle, retrieved) ==
         StatusCode::kDatabaseError);
  EXPECT(clblast::RetrieveParameters(device, "Xaxpy", Precision::kAny, retrieved) ==
         StatusCode::kInvalidValue);
  EXPECT(retrieved == parameters);
}

void one_map_gathers_the_parameters_of_several_kernels() {
  Parameters parameters = {{"WGS1", 0}, {"OXBLAST_GEMV_GROUP", 3}};
  for (const char *kernel : {"Xgemv", "XgemvFast", "XgemvFastRot"}) {
    CHECK(clblast::RetrieveParameters(device, kernel, Precision::kSingle, parameters));
  }
  EXPECT(parameters.size() == 8 && parameters.at("WGS1") != 0);
  CHECK(clblast::OverrideParameters(device, "Xgemv", Precision::kSingle, parameters));
}

// The searches are given next to no time: what they would find depends on the machine.
void tuners_give_what_override_parameters_takes() {
  using namespace clblast;
  const double fraction = 1e-4;
  Parameters found;
  const auto accepted = [&](const char *kernel) {
    return OverrideParameters(device, kernel, Precision::kSingle, found) == StatusCode::kSuccess;
  };
  CHECK(TuneXaxpy<float>(&queue, 99, fraction, found));
  EXPECT(accepted("Xaxpy") && !accepted("Xdot"));
  CHECK(TuneXdot<float>(&queue, 99, fraction, found));
  EXPECT(accepted("Xaxpy") && accepted("Xdot"));
  CHECK(TuneXgemv<float>(&queue, 9, 7, fraction, found));
  EXPECT(accepted("Xgemv") && accepted("XgemvFast") && accepted("XgemvFastRot"));
  CHECK(TuneXger<float>(&queue, 9, 7, fraction, found));
  EXPECT(accepted("Xger"));
  CHECK(TuneXgemm<float>(&queue, 9, 7, 5, fraction, found));
  EXPECT(accepted("Xgemm"));
  CHECK(TuneXgemmDirect<float>(&queue, 9, 7, 5, fraction, found));
  EXPECT(accepted("XgemmDirect"));
  CHECK(TuneInvert<float>(&queue, 9, 7, 5, fraction, found));
  EXPECT(accepted("Invert"));
  CHECK(TuneCopy<float>(&queue, 9, 7, fraction, found));
  EXPECT(accepted("Copy"));
  CHECK(TunePad<float>(&queue, 9, 7, fraction, found));
  EXPECT(accepted("Pad"));
  CHECK(TuneTranspose<float>(&queue, 9, 7, fraction, found));
  EXPECT(accepted("Transpose"));
  CHECK(TunePadtranspose<float>(&queue, 9, 7, fraction, found));
  EXPECT(accepted("Padtranspose"));

  EXPECT(TuneXgemm<float>(&queue, 9, 7, 0, fraction, found) == StatusCode::kInvalidDimension);
  EXPECT(TuneXaxpy<float>(&queue, 99, -1, found) == StatusCode::kInvalidValue);
  EXPECT(TuneXaxpy<float>(nullptr, 99, fraction, found) == StatusCode::kInvalidCommandQueue);
  EXPECT(accepted("Padtranspose"));
}

bool has_double_precision() {
  cl_device_fp_config config;
  CHECK(clGetDeviceInfo(device, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof config, &config, nullptr));
  return config != 0;
}

}  // namespace

int main() {
  require_oxblast();
  queue = open_first_device(&device, &context);

  real_and_complex<float>();
  if (has_double_precision()) {
    real_and_complex<double>();
  } else {
    std::puts("SKIPPED: double precision, which the device lacks");
  }
  gemm(FloatToHalf(2), FloatToHalf(3), FloatToHalf(5), FloatToHalf(7), FloatToHalf(11),
       FloatToHalf(107));
  gemm_with_event_and_temporary_buffer();
  errors_come_back_as_status_codes();
  parameters_make_a_round_trip();
  one_map_gathers_the_parameters_of_several_kernels();
  tuners_give_what_override_parameters_takes();

  CHECK(clblast::ClearCache());
  CHECK(clReleaseCommandQueue(queue));
  CHECK(clReleaseContext(context));
  std::puts("PASSED");
}
