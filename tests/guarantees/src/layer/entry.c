/* The file that OPENCL_LAYERS names. It only hands the loader over to the test program, where the
 * layer's code is, so that a test can steer the layer with ordinary closures. */

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <string.h>

/* Set by the test program before its first OpenCL call. */
const cl_icd_dispatch *(*oxblast_wrap_dispatch)(const cl_icd_dispatch *driver, cl_uint entries);

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_out) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION || (value && size < sizeof version)) return CL_INVALID_VALUE;
  if (value) memcpy(value, &version, sizeof version);
  if (size_out) *size_out = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *driver, cl_uint *entries_out,
                   const cl_icd_dispatch **layer_out) {
  if (!oxblast_wrap_dispatch) return CL_INVALID_OPERATION;
  *layer_out = oxblast_wrap_dispatch(driver, entries);
  *entries_out = entries;
  return CL_SUCCESS;
}
