// Reads the first block of an NVMe namespace straight into GPU memory, and has a kernel add up its bytes.
// `--nvme FILE` gives the board the namespace.
#include "models/registers/nvme.h"

#include "bare_metal.h"

#define NVME_REGISTER(offset) (*(volatile uint32_t *)((uintptr_t)BOARD_NVME_BASE + (offset)))

enum { CODE = 0x2000, BLOCK = 0x3000, SUM = BLOCK + NVME_BLOCK_BYTES };  // in GPU memory
enum { ADMIN, IO, ENTRIES = 4, THREADS = 256 };

KERNEL add_up(uint8_t *const *block) {
  __atomic_fetch_add((uint32_t *)(*block + NVME_BLOCK_BYTES), (*block)[thread_number()], __ATOMIC_RELAXED);
}

static const struct simple_launch command = SIMPLE_LAUNCH("add_up", CODE, NVME_BLOCK_BYTES / THREADS, THREADS, BLOCK);

static struct {
  _Alignas(NVME_PAGE_BYTES) struct nvme_submission submissions[ENTRIES];
  _Alignas(NVME_PAGE_BYTES) volatile struct nvme_completion completions[ENTRIES];
  uint32_t count;
} queues[2];

// Submits a command and polls for its completion. Too few follow for a queue to wrap, so the phase is always 1.
static void perform(uint32_t queue, uint8_t opcode, uint64_t data, uint32_t cdw10, uint32_t cdw11) {
  const uint32_t slot = queues[queue].count++;
  struct nvme_submission *entry = &queues[queue].submissions[slot];
  entry->opcode = opcode;
  entry->namespace_id = queue == IO ? 1 : 0;
  entry->prp1 = data;
  entry->cdw10 = cdw10;
  entry->cdw11 = cdw11;
  FENCE();
  NVME_REGISTER(NVME_SUBMISSION_TAIL(queue)) = slot + 1;
  while (!queues[queue].completions[slot].status_and_phase) continue;
  if (queues[queue].completions[slot].status_and_phase >> 1) finish("an NVMe command failed; give --nvme FILE\n", 1);
  NVME_REGISTER(NVME_COMPLETION_HEAD(queue)) = slot + 1;
}

void run(const void *device_tree) {
  (void)device_tree;
  NVME_REGISTER(NVME_AQA) = NVME_AQA_VALUE(ENTRIES, ENTRIES);
  NVME_REGISTER(NVME_ASQ) = (uint32_t)(uintptr_t)queues[ADMIN].submissions;
  NVME_REGISTER(NVME_ACQ) = (uint32_t)(uintptr_t)queues[ADMIN].completions;
  NVME_REGISTER(NVME_CC) = NVME_CC_ENTRY_SIZES | NVME_CC_ENABLE;
  while (!(NVME_REGISTER(NVME_CSTS) & NVME_CSTS_READY)) continue;

  const uint32_t shape = NVME_QUEUE_SHAPE(IO, ENTRIES), flags = NVME_QUEUE_CONTIGUOUS;
  perform(ADMIN, NVME_ADMIN_CREATE_COMPLETION_QUEUE, (uintptr_t)queues[IO].completions, shape, flags);
  perform(ADMIN, NVME_ADMIN_CREATE_SUBMISSION_QUEUE, (uintptr_t)queues[IO].submissions, shape, flags | IO << 16);
  perform(IO, NVME_IO_READ, (uintptr_t)GPU_MEMORY(char, BLOCK), 0, 0);  // block 0; a count of 0 means one

  copy_to_gpu(CODE, __start_kernel, __stop_kernel);
  submit_from_ram(&command, sizeof command);
  while (GPU_REGISTER(QUEUE(STATE)) == GPU_QUEUE_BUSY) continue;
  if (GPU_REGISTER(QUEUE(ERROR))) finish("the launch failed\n", 1);

  print("add_up: the bytes of block 0 add up to ");
  print_number(*GPU_MEMORY(uint32_t, SUM), 10);
  finish("\n", 0);
}
