/* Multiplies two small matrices on the first OpenCL device.
 *   cc gemm.c $(pkg-config --cflags --libs clblast) */

#include "setup.h"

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
