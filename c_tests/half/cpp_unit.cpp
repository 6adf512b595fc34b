#include <clblast_half.h>

extern "C" half round_trip_in_cpp(half value) { return FloatToHalf(HalfToFloat(value)); }
