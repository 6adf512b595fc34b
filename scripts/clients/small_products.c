/* The C side of scripts/python_bench.py. */

#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

static cl_context context;
static cl_event gate;

int hold(cl_command_queue queue) {
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
  gate = clCreateUserEvent(context, NULL);
  return clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL);
}

int release(cl_command_queue queue) {
  clSetUserEventStatus(gate, CL_COMPLETE);
  clReleaseEvent(gate);
  return clFinish(queue);
}

int multiply(cl_command_queue queue, cl_mem x, size_t n, int calls) {
  int status = 0;
  for (int call = 0; call < calls && status == 0; call++) {
    cl_mem result = clCreateBuffer(context, CL_MEM_READ_WRITE, n * n * sizeof(float), NULL, NULL);
    status = CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1,
                          x, 0, n, x, 0, n, 0, result, 0, n, &queue, NULL);
    clReleaseMemObject(result);
  }
  return status;
}
