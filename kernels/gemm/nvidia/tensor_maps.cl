// Tensor maps, which describe a batch of matrices to TMA. A CUDA program encodes them on the host,
// but an OpenCL host does not know the addresses. So each work-group encodes its own in local
// memory, and publishes them in scratch.
//
// Needs: sm_90a.cl, stage_layout.cl and accumulators.cl.
// Supplies: `TensorMap`, BOX_LINE_BYTES and `publish_tensor_map`.

typedef struct {
  uint4 opaque[8];
} TensorMap;

// TMA moves boxes of lines. In local memory they have this length, and the swizzle that goes with
// it.
#define BOX_LINE_BYTES 128

#define REPLACE(field, operands, operand)                                    \
  asm volatile(SM_90A "tensormap.replace.tile." field " [%0], " operands ";" \
               :                                                             \
               : "r"(map), operand                                           \
               : "memory")
#define B32 ".shared::cta.b1024.b32"
#define B64 ".shared::cta.b1024.b64"

// The coordinates are the place in a line, the line, and the member of the batch.
INLINE void encode_tensor_map(uint map, Matrix x, index batch_stride, uint bytes, uint box_lines) {
  const bool is_row_major = x.row_stride != 1;
  REPLACE("global_address" B64, "%1", "l"(x.data));
  REPLACE("rank" B32, "%1", "n"(2));  // Three dimensions.
  REPLACE("global_dim" B32, "0, %1", "r"((uint)(is_row_major ? x.cols : x.rows)));
  REPLACE("global_dim" B32, "1, %1", "r"((uint)(is_row_major ? x.rows : x.cols)));
  REPLACE("global_dim" B32, "2, %1", "r"(batch_stride == 0 ? 1 : INT_MAX));
  REPLACE("global_stride" B64, "0, %1", "l"((is_row_major ? x.row_stride : x.col_stride) * bytes));
  REPLACE("global_stride" B64, "1, %1", "l"(batch_stride * bytes));
  REPLACE("box_dim" B32, "0, %1", "r"(BOX_LINE_BYTES / bytes));
  REPLACE("box_dim" B32, "1, %1", "r"(box_lines));
  REPLACE("box_dim" B32, "2, %1", "r"(1));
  REPLACE("element_stride" B32, "0, %1", "r"(1));
  REPLACE("element_stride" B32, "1, %1", "r"(1));
  REPLACE("element_stride" B32, "2, %1", "r"(1));
  if (bytes == 2) {
    REPLACE("elemtype" B32, "%1", "n"(6));  // Half, which moves bfloat16 as well.
  } else {
    REPLACE("elemtype" B32, "%1", "n"(7));  // Float.
  }
  REPLACE("interleave_layout" B32, "%1", "n"(0));  // None.
  REPLACE("swizzle_mode" B32, "%1", "n"(3));       // The 128-byte swizzle.
  REPLACE("fill_mode" B32, "%1", "n"(0));          // Zeros out of bounds.
}

// A whole warp calls this, for elements of so many `bytes`. After the next barrier the work-group
// may use `map`.
INLINE void publish_tensor_map(global TensorMap *map, local TensorMap *draft, Matrix x,
                               index batch_stride, uint bytes, uint box_lines) {
  ((local uint *)draft)[LANE] = 0;
  warp_barrier();
  if (LANE == 0) encode_tensor_map(shared_address(draft), x, batch_stride, bytes, box_lines);
  warp_barrier();
  // TMA may have cached what an earlier call had at the same address. The acquire fence invalidates
  // that asynchronously, and the empty bulk group waits for it.
  asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu"
               ".sync.aligned [%0], [%1], 128;"
               "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;"
               "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;"
               :
               : "l"(map), "r"(shared_address(draft))
               : "memory");
}
