#include "devices.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"
#include "system.h"

enum { MAX_PLATFORMS = 16, DEFAULT_STAND_INS = 2 };

/* PoCL makes a CPU device for each word in POCL_DEVICES, which it reads when it is loaded. */
static void ask_pocl_for(size_t count) {
  char words[MAX_DEVICES * sizeof " pthread"] = "pthread";
  for (size_t i = 1; i < count; i++) strcat(words, " pthread");
  set_default_environment("POCL_DEVICES", words);
}

/* The devices of this type on the platform that has the most of them. */
static Devices largest_group(cl_device_type type) {
  Devices largest = {0};
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint platform_count = 0;
  if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS) return largest;

  for (cl_uint i = 0; i < platform_count && i < MAX_PLATFORMS; i++) {
    Devices group = {.platform = platforms[i]};
    cl_uint count = 0;
    if (clGetDeviceIDs(platforms[i], type, MAX_DEVICES, group.ids, &count) != CL_SUCCESS) continue;
    group.count = count < MAX_DEVICES ? count : MAX_DEVICES;
    if (group.count > largest.count) largest = group;
  }
  return largest;
}

Devices choose_devices(size_t wanted) {
  const size_t stand_ins = wanted ? wanted : DEFAULT_STAND_INS;
  ask_pocl_for(stand_ins);

  Devices gpus = largest_group(CL_DEVICE_TYPE_GPU);
  if (gpus.count > 0 && gpus.count >= wanted) {
    if (wanted) gpus.count = wanted;
    return gpus;
  }

  Devices others = largest_group(CL_DEVICE_TYPE_ALL);
  if (others.count < stand_ins) {
    fprintf(stderr,
            "GemmMultiThreaded: %zu device(s) wanted, but no OpenCL platform has more than %zu.\n"
            "PoCL (Debian and Ubuntu: pocl-opencl-icd) gives any number, unless POCL_DEVICES is "
            "set.\n",
            stand_ins, others.count);
    exit(EXIT_TOO_FEW_DEVICES);
  }
  printf("Found %zu GPU(s), so %zu other device(s) stand in.\n", gpus.count, stand_ins);
  others.count = stand_ins;
  return others;
}

bool give_own_cores(Devices *devices) {
  const cl_device_id whole = devices->ids[0];
  cl_device_type type;
  cl_uint cores;
  CHECK(clGetDeviceInfo(whole, CL_DEVICE_TYPE, sizeof type, &type, NULL));
  CHECK(clGetDeviceInfo(whole, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof cores, &cores, NULL));
  if (!(type & CL_DEVICE_TYPE_CPU) || cores < devices->count) return false;

  /* The list of counts ends with a zero, and so does the list of properties. */
  cl_device_partition_property counts[MAX_DEVICES + 3] = {CL_DEVICE_PARTITION_BY_COUNTS};
  for (size_t i = 1; i <= devices->count; i++) counts[i] = cores / (cl_uint)devices->count;
  return clCreateSubDevices(whole, counts, (cl_uint)devices->count, devices->ids, NULL) == 0;
}
