// The tasks of a persistent work-group. Working out a task takes about a microsecond of dependent
// instructions, in which the tensor cores would idle. So each lane of a warp works out another of
// the next 32, and passes it to the others when its turn comes.
//
// Needs: ../tile_scheduler.cl, accumulators.cl and GROUPS.
// Supplies: `Job`, `JobQueue`, `job_queue`, `next_job` and `task_of`.

// A task, in 32 bits.
typedef struct {
  int row, col, member;
  int k_first, k_end;
  int first_slot, split;  // The split is WHOLE or UNWANTED, if it is none.
} Job;

#define WHOLE -1
#define UNWANTED -2

// `p` is any member of the batch.
INLINE Job job_at(Tiling tiling, Product p, uint number) {
  const Task task = task_at(tiling, number);
  const Range k_range = k_range_of_task(p, task);
  const bool is_wanted = is_wanted_block(p.c, task.tile.row, TILE_M, task.tile.col, TILE_N);
  const Job job = {task.tile.row,
                   task.tile.col,
                   task.tile.member,
                   k_range.first,
                   k_range.end,
                   task.first_slot,
                   !is_wanted ? UNWANTED : task.is_split_k ? task.split : WHOLE};
  return job;
}

INLINE Task task_of(Job job) {
  const Task task = {(Tile){job.member, job.row, job.col}, job.split >= 0,
                     (Range){job.k_first, job.k_end}, job.first_slot, job.split};
  return task;
}

typedef struct {
  Job own;
  uint taken, count;
} JobQueue;

// The work-group must have a task.
INLINE JobQueue job_queue(uint tasks) {
  JobQueue queue;
  queue.taken = 0;
  queue.count = DIVIDE_UP(tasks - (uint)get_group_id(0), GROUPS);
  return queue;
}

// A whole warp calls this, `count` times.
INLINE Job next_job(JobQueue *queue, Tiling tiling, Product p) {
  const uint lane = queue->taken % 32;
  if (lane == 0) {
    const uint turn = min(queue->taken + LANE, queue->count - 1);
    queue->own = job_at(tiling, p, (uint)get_group_id(0) + turn * GROUPS);
  }
  queue->taken++;
  const Job own = queue->own;
  const Job job = {shuffle_from(lane, own.row),     shuffle_from(lane, own.col),
                   shuffle_from(lane, own.member),  shuffle_from(lane, own.k_first),
                   shuffle_from(lane, own.k_end),   shuffle_from(lane, own.first_slot),
                   shuffle_from(lane, own.split)};
  return job;
}
