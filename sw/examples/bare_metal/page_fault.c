// Serves page faults. A kernel writes to pages that are not mapped, and the handler gives each a frame as it is missed.
#include "bare_metal.h"
#include "models/registers/gpu_faults.h"
#include "models/registers/page_table.h"

enum { ROOT = 0x1000, CODE = 0x2000, DATA = 0x40000000, THREADS = 256, BLOCKS = 16, RECORDS = 64 };

KERNEL count(uint32_t *const *data) { (*data)[thread_number()] = thread_number(); }

static const struct {
  struct simple_launch launch;
  struct gpu_signal_command signal;
} commands = {SIMPLE_LAUNCH("count", CODE, BLOCKS, THREADS, DATA),
              {.header = {GPU_COMMAND_SIGNAL, sizeof commands.signal}, .flags = GPU_SIGNAL_INTERRUPT}};

static volatile struct gpu_fault_record records[RECORDS];
static volatile uint32_t causes;
static uint64_t next_frame = ROOT + GPU_BASE_PAGE_BYTES;  // GPU memory starts out as zeros

// Where a virtual address leads in GPU memory. Whatever it lacks on the way, a table or the page, gets the next frame.
static uint64_t map(uint64_t address) {
  uint64_t table = ROOT;
  for (unsigned level = GPU_PAGE_TABLE_LEVELS; level--;) {
    volatile uint64_t *entry = &GPU_MEMORY(uint64_t, table)[gpu_page_table_index(address, level)];
    if (!(*entry & GPU_PAGE_VALID)) {
      *entry = next_frame | GPU_PAGE_VALID | (level ? 0 : GPU_PAGE_WRITABLE);
      next_frame += GPU_BASE_PAGE_BYTES;
    }
    table = *entry & GPU_PAGE_ADDRESS_MASK;
  }
  return table + address % GPU_BASE_PAGE_BYTES;
}

HANDLER take_interrupt(void) {
  const uint32_t source = PLIC(PLIC_CLAIM), status = GPU_REGISTER(GPU_INTERRUPT_STATUS);
  causes |= status;
  GPU_REGISTER(GPU_INTERRUPT_ACKNOWLEDGE) = status;  // first, so that a later record interrupts again
  const uint32_t put = GPU_REGISTER(GPU_FAULT_PUT);
  for (uint32_t get = GPU_REGISTER(GPU_FAULT_GET); get != put; get++) map(records[get % RECORDS].address);
  GPU_REGISTER(GPU_FAULT_GET) = put;
  GPU_REGISTER(GPU_FAULT_REPLAY) = 1;
  PLIC(PLIC_CLAIM) = source;
}

void run(const void *device_tree) {
  (void)device_tree;
  copy_to_gpu(map(CODE), __start_kernel, __stop_kernel);  // a fetch cannot wait for its page
  GPU_REGISTER_PAIR(QUEUE(PAGE_TABLE_ROOT)) = ROOT;
  GPU_REGISTER_PAIR(GPU_FAULT_BUFFER_ADDRESS) = (uintptr_t)records;
  GPU_REGISTER(GPU_FAULT_BUFFER_RECORDS) = RECORDS;
  connect_interrupt(BOARD_GPU_INTERRUPT, take_interrupt);
  GPU_REGISTER(GPU_INTERRUPT_ENABLE) = GPU_INTERRUPT_FAULT | GPU_INTERRUPT_SIGNAL(0) | GPU_INTERRUPT_ERROR;

  submit_from_ram(&commands, sizeof commands);
  while (!(causes & ~GPU_INTERRUPT_FAULT)) sleep_until_interrupt();
  if (causes != (GPU_INTERRUPT_FAULT | GPU_INTERRUPT_SIGNAL(0))) finish("no fault, or the queue stopped\n", 1);

  for (uint32_t index = 0; index < BLOCKS * THREADS; index += 61) {
    if (*GPU_MEMORY(uint32_t, map(DATA + 4 * index)) != index) finish("count: FAIL\n", 1);
  }
  finish("count: right, on pages that were mapped as they faulted\n", 0);
}
