/* One product over all devices, beside the same on the first alone. */

#ifndef GEMM_MULTI_THREADED_SPLIT_H_
#define GEMM_MULTI_THREADED_SPLIT_H_

#include "devices.h"
#include "options.h"

/* Ends the process at the first error or wrong result. */
void run_split(const Options *options, cl_context context, const Devices *devices);

#endif
