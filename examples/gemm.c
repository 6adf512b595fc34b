/* Multiplies two small matrices on the first OpenCL device.
 *   cc gemm.c $(pkg-config --cflags --libs clblast) */

#define CL_TARGET_OPENCL_VERSION 120
#define CL_SILENCE_DEPRECATION /* macOS */

#include <clblast_c.h>
#include <oxblast.h>
#include <stdio.h>
#include <stdlib.h>

/* oxblast's status codes include OpenCL's. */
static void check(int status, const char *what) {
  if (status == 0) return;
  fprintf(stderr, "%s: %s (%d). %s\n", what, OxBlastStatusName(status), status, OxBlastLastError());
  exit(EXIT_FAILURE);
}

static cl_device_id first_device(void) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  cl_device_id device;
  clGetPlatformIDs(16, platforms, &count);
  for (cl_uint i = 0; i < count && i < 16; i++) {
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) == 0) return device;
  }
  fputs("There is no OpenCL device.\n", stderr);
  exit(EXIT_FAILURE);
}

static cl_mem upload(cl_context context, float *values, size_t bytes) {
  cl_int status;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, &status);
  check(status, "clCreateBuffer");
  return buffer;
}

int main(void) {
  cl_int status;
  cl_device_id device = first_device();
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check(status, "clCreateCommandQueue");

  enum { M = 2, N = 2, K = 3 };
  float a[M * K] = {1, 2, 3, 4, 5, 6}, b[K * N] = {7, 8, 9, 10, 11, 12}, c[M * N] = {0};
  cl_mem a_buffer = upload(context, a, sizeof a);
  cl_mem b_buffer = upload(context, b, sizeof b);
  cl_mem c_buffer = upload(context, c, sizeof c);

  /* C = 1 A B + 0 C. Each matrix is a buffer, an offset and a leading dimension. */
  check(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, M, N, K, 1.0f,
                     a_buffer, 0, K, b_buffer, 0, N, 0.0f, c_buffer, 0, N, &queue, NULL),
        "CLBlastSgemm");

  /* The call only enqueued the work. The queue is in order, so the read comes after it. */
  check(clEnqueueReadBuffer(queue, c_buffer, CL_TRUE, 0, sizeof c, c, 0, NULL, NULL),
        "clEnqueueReadBuffer");
  printf("A B by oxblast %s:\n%g %g\n%g %g\n", OxBlastVersion(), c[0], c[1], c[2], c[3]);

  clReleaseMemObject(a_buffer);
  clReleaseMemObject(b_buffer);
  clReleaseMemObject(c_buffer);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return EXIT_SUCCESS;
}
