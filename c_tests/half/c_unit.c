/* Built without optimisation, where a plain C99 `inline` function would fail to link. */

#include <clblast_half.h>

half round_trip_in_c(half value) { return FloatToHalf(HalfToFloat(value)); }
