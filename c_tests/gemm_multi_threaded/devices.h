/* Chooses the devices. They come from one platform, as they have to share a context. */

#ifndef GEMM_MULTI_THREADED_DEVICES_H_
#define GEMM_MULTI_THREADED_DEVICES_H_

#include <clblast_c.h>

#include "options.h"

typedef struct {
  cl_platform_id platform;
  cl_device_id ids[MAX_DEVICES];
  size_t count;
} Devices;

/* `wanted` GPUs, or else as many devices of any type; for 0, all GPUs or else two other devices.
 * Ends the process if there are too few. It must make the process's first OpenCL call. */
Devices choose_devices(size_t wanted);

/* PoCL's devices share all cores. This puts sub-devices with cores of their own in their place, if
 * there are enough, and returns whether it did. */
bool give_own_cores(Devices *devices);

#endif
