// Multiplies two small matrices on the first OpenCL device.
//   c++ gemm.cpp $(pkg-config --cflags --libs clblast)

#define CL_TARGET_OPENCL_VERSION 120
#define CL_SILENCE_DEPRECATION  // macOS

#include <clblast.h>
#include <oxblast.h>

#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

void check(cl_int status, const std::string &what) {
  if (status != CL_SUCCESS) throw std::runtime_error(what + " gave " + std::to_string(status));
}

cl_device_id first_device() {
  cl_uint count = 0;
  clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  clGetPlatformIDs(count, platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    cl_device_id device;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == 0) return device;
  }
  throw std::runtime_error("There is no OpenCL device.");
}

std::shared_ptr<_cl_mem> upload(cl_context context, std::vector<float> values) {
  cl_int status;
  const size_t bytes = values.size() * sizeof(float);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values.data(), &status);
  check(status, "clCreateBuffer");
  return {buffer, clReleaseMemObject};
}

void multiply(cl_context context, cl_command_queue queue) {
  const size_t m = 2, n = 2, k = 3;
  std::vector<float> product(m * n);
  const auto a = upload(context, {1, 2, 3, 4, 5, 6});
  const auto b = upload(context, {7, 8, 9, 10, 11, 12});
  const auto c = upload(context, product);

  // C = 1 A B + 0 C. The type of the scalars chooses the precision.
  using namespace clblast;
  const StatusCode status = Gemm(Layout::kRowMajor, Transpose::kNo, Transpose::kNo, m, n, k, 1.0f,
                                 a.get(), 0, k, b.get(), 0, n, 0.0f, c.get(), 0, n, &queue);
  if (status != StatusCode::kSuccess) throw std::runtime_error(OxBlastLastError());

  // The call only enqueued the work. The queue is in order, so the read comes after it.
  check(clEnqueueReadBuffer(queue, c.get(), CL_TRUE, 0, product.size() * sizeof(float),
                            product.data(), 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
  std::cout << "A B by oxblast " << OxBlastVersion() << ":\n"
            << product[0] << ' ' << product[1] << '\n'
            << product[2] << ' ' << product[3] << '\n';
}

}  // namespace

int main() try {
  cl_int status;
  cl_device_id device = first_device();
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  check(status, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check(status, "clCreateCommandQueue");

  multiply(context, queue);

  clReleaseCommandQueue(queue);
  clReleaseContext(context);
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
