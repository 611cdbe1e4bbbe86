// Makes a driver's usual mistakes. Each stops the queue with an error, which the simulator also describes on stderr,
// and a reset of the queue recovers from it.
#include "bare_metal.h"

static struct gpu_fill_command fill = {
    .header = {GPU_COMMAND_FILL, sizeof fill}, .destination_space = GPU_SPACE_PHYSICAL, .bytes = 4096};

static void try_ring(const void *ring, uint32_t doorbell) {
  submit_from_ram(ring, doorbell);
  while (GPU_REGISTER(QUEUE(STATE)) == GPU_QUEUE_BUSY) continue;
  if (GPU_REGISTER(QUEUE(STATE)) == GPU_QUEUE_IDLE) finish("no error\n", 0);
  print("error ");
  print_number(GPU_REGISTER(QUEUE(ERROR)), 10);
  print(" at 0x");
  print_number(GPU_REGISTER_PAIR(QUEUE(ERROR_ADDRESS)), 16);
  print("\n");
  GPU_REGISTER(QUEUE(RESET)) = 1;
}

void run(const void *device_tree) {
  (void)device_tree;
  try_ring((const void *)0x40, sizeof fill);  // nothing is there
  try_ring((const void *)0x80, 8192);         // more than the ring holds

  fill.header.opcode = 99;
  try_ring(&fill, sizeof fill);
  fill.header.opcode = GPU_COMMAND_FILL;

  fill.destination = UINT64_C(512) << 30;  // beyond the GPU's memory
  try_ring(&fill, sizeof fill);
  fill.destination = 0;

  try_ring(&fill, sizeof fill);
  finish("the queue did not recover\n", 1);
}
