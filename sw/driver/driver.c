// The life of the driver and of its contexts, and the interrupt.
#include "sw/driver/managed.h"
#include "sw/driver/mosaic.h"
#include "sw/driver/page_policy.h"
#include "sw/driver/pages.h"
#include "sw/driver/requests.h"
#include "sw/driver/shares.h"

#define ALL_SIGNAL_INTERRUPTS (GPU_INTERRUPT_ERROR - 1)
#define MAX_BLOCK_SIZE_Z 64

static uint32_t read_register(const struct gpuvp_services *services, uint32_t offset) {
  return services->read_register(services->system, offset);
}

static uint64_t read_register_pair(const struct gpuvp_services *services, uint32_t offset) {
  uint64_t low = read_register(services, offset);
  return low | (uint64_t)read_register(services, offset + 4) << 32;
}

static void read_device(const struct gpuvp_services *services, struct gpuvp_device_request *device) {
  device->interface_version = GPUVP_INTERFACE_VERSION;
  device->memory_bytes = read_register_pair(services, GPU_MEMORY_BYTES);
  device->l2_bytes = read_register_pair(services, GPU_L2_BYTES);
  device->sms = read_register(services, GPU_SMS);
  device->warp_size = read_register(services, GPU_WARP_SIZE);
  device->clock_khz = read_register(services, GPU_CLOCK_KHZ);
  device->memory_clock_khz = read_register(services, GPU_MEMORY_CLOCK_KHZ);
  device->memory_bus_bits = read_register(services, GPU_MEMORY_BUS_BITS);
  device->sm_max_threads = read_register(services, GPU_SM_MAX_THREADS);
  device->sm_max_blocks = read_register(services, GPU_SM_MAX_BLOCKS);
  device->sm_registers = read_register(services, GPU_SM_REGISTERS);
  device->sm_shared_bytes = read_register(services, GPU_SM_SHARED_BYTES);
  device->block_max_threads = read_register(services, GPU_BLOCK_MAX_THREADS);
  device->copy_engines = read_register(services, GPU_COPY_ENGINES);
  device->compute_capability = read_register(services, GPU_COMPUTE_CAPABILITY);
  device->queues = (uint32_t)smaller(read_register(services, GPU_QUEUES), GPU_MAX_QUEUES);
  device->max_block_size[0] = device->max_block_size[1] = device->block_max_threads;
  device->max_block_size[2] = (uint32_t)smaller(device->block_max_threads, MAX_BLOCK_SIZE_Z);
  device->max_grid_size[0] = GPU_MAX_GRID_X;
  device->max_grid_size[1] = device->max_grid_size[2] = GPU_MAX_GRID_YZ;
}

static struct driver_counters *find_counters(struct gpuvp_driver *driver, void *process) {
  const struct gpuvp_services *services = &driver->services;
  struct driver_counters *counters = services->counters ? services->counters(services->system, process) : NULL;
  return counters ? counters : &driver->unread_counters;
}

void driver_enable_interrupts(const struct gpuvp_driver *driver, bool for_faults) {
  uint32_t causes = ALL_SIGNAL_INTERRUPTS | GPU_INTERRUPT_ERROR | (for_faults ? GPU_INTERRUPT_FAULT : 0);
  driver->services.write_register(driver->services.system, GPU_INTERRUPT_ENABLE, causes);
}

// A context's number follows from that of its own queue.
struct gpuvp_context *driver_context_of_space(const struct gpuvp_driver *driver, uint16_t address_space) {
  const struct command_queue *queue =
      address_space - 1u < driver->queue_count ? driver->queues[address_space - 1] : NULL;
  return queue && queue->context && queue == &queue->context->queue && queue->context->root ? queue->context : NULL;
}

static void destroy_driver(struct gpuvp_driver *driver) {
  driver_own_queue_destroy(driver);
  driver_books_destroy(&driver->books);
  driver_frames_destroy(&driver->frames);
  driver->services.release(driver->services.system, driver, sizeof *driver);
}

static struct gpuvp_driver *create_driver(const struct gpuvp_services *services, const struct driver_options *options) {
  const struct page_policy *pages = driver_page_policy(options->pages);
  if (!pages || read_register(services, GPU_IDENTITY) != GPU_IDENTITY_VALUE) return NULL;
  if (read_register(services, GPU_VERSION) >> 16 != GPU_VERSION_VALUE >> 16) return NULL;
  struct gpuvp_driver *driver = services->allocate(services->system, sizeof *driver);
  if (!driver) return NULL;
  driver->services = *services;
  driver->options = *options;
  driver->counters = find_counters(driver, NULL);
  driver->pages = pages;
  read_device(services, &driver->device);
  driver->queue_count = driver->device.queues;
  driver_books_create(&driver->books, &driver->services, driver->device.memory_bytes);
  if (!driver_frames_create(&driver->frames, &driver->services, driver->device.memory_bytes) ||
      !driver_fragment(driver) || !driver_own_queue(driver)) {
    destroy_driver(driver);
    return NULL;
  }
  driver_enable_interrupts(driver, false);
  return driver;
}

struct gpuvp_driver *gpuvp_driver_start(const struct gpuvp_services *services, const struct driver_options *options) {
  services->lock(services->system);
  struct gpuvp_driver *driver = create_driver(services, options);
  services->unlock(services->system);
  return driver;
}

void gpuvp_driver_stop(struct gpuvp_driver *driver) {
  const struct gpuvp_services services = driver->services;
  services.lock(services.system);
  driver_faults_stop(driver);
  services.write_register(services.system, GPU_INTERRUPT_ENABLE, 0);
  destroy_driver(driver);
  services.unlock(services.system);
}

void gpuvp_driver_interrupt(struct gpuvp_driver *driver) {
  const struct gpuvp_services *services = &driver->services;
  services->lock(services->system);
  // Sleepers find their fences in memory, so it does not matter which queues signalled. Acknowledging first lets one
  // trip over the link both look for errors and make sure that the line has fallen.
  services->write_register(services->system, GPU_INTERRUPT_ACKNOWLEDGE, ALL_SIGNAL_INTERRUPTS);
  uint32_t status = read_register(services, GPU_INTERRUPT_STATUS);
  driver_faults_interrupt(driver, status);
  if (status & GPU_INTERRUPT_ERROR) {
    services->write_register(services->system, GPU_INTERRUPT_ACKNOWLEDGE, GPU_INTERRUPT_ERROR);
    uint32_t stopped = read_register(services, GPU_STOPPED_QUEUES);
    for (uint32_t i = 0; i < driver->queue_count; i++) {
      if (stopped >> i & 1 && driver->queues[i]) driver_streams_note_error(driver->queues[i]);
    }
  }
  services->wake_all(services->system);
  services->unlock(services->system);
}

static void destroy_context(struct gpuvp_context *context) {
  struct gpuvp_driver *driver = context->driver;
  driver_prefetches_drop(context);
  driver_streams_destroy(context);
  driver_queue_destroy(&context->queue);
  driver_managed_close(context);
  driver->queues[context->queue.index] = NULL;
  driver_memory_lock(driver);
  driver_page_tables_destroy(context);
  driver_books_remove_owner(&driver->books, &context->frames);
  driver_memory_unlock(driver);
  driver_ranges_clear(&context->free_addresses);
  driver_ranges_clear(&context->allocations);
  driver_ranges_clear(&context->registered);
  driver->services.release(driver->services.system, context, sizeof *context);
}

static struct gpuvp_context *create_context(struct gpuvp_driver *driver, void *process) {
  const struct gpuvp_services *services = &driver->services;
  uint32_t index = driver_queue_for_context(driver);
  if (index == NO_QUEUE) return NULL;

  struct gpuvp_context *context = services->allocate(services->system, sizeof *context);
  if (!context) return NULL;
  if (!driver_queue_create(&context->queue, services, index)) {
    services->release(services->system, context, sizeof *context);
    return NULL;
  }
  driver->queues[index] = &context->queue;
  context->driver = driver;
  context->process = process;
  driver_streams_create(context);
  context->counters = find_counters(driver, process);
  context->address_space = (uint16_t)(index + 1);
  context->free_addresses.services = context->allocations.services = context->registered.services = services;

  driver_memory_lock(driver);
  context->frames.context = context;
  driver_books_add_owner(&driver->books, &context->frames);
  driver_share_assign(context);
  // The TLBs may still hold what the last context with this number left there.
  if (driver->contexts_opened++) driver_queue_invalidate(driver_memory_queue(driver), context->address_space);
  uint64_t root = driver_page_tables_create(context);
  if (!root && driver_managed_make_room(driver, GPU_BASE_PAGE_BYTES)) root = driver_page_tables_create(context);
  driver_memory_unlock(driver);
  if (!root || !driver_ranges_give(&context->free_addresses, (struct range){GPUVP_HEAP_START, GPUVP_HEAP_END})) {
    destroy_context(context);
    return NULL;
  }
  driver_queue_bind(&context->queue, root, context->address_space, context->program);
  return context;
}

struct gpuvp_context *gpuvp_driver_open(struct gpuvp_driver *driver, void *process) {
  driver->services.lock(driver->services.system);
  struct gpuvp_context *context = create_context(driver, process);
  driver->services.unlock(driver->services.system);
  return context;
}

void gpuvp_driver_close(struct gpuvp_context *context) {
  const struct gpuvp_services *services = &context->driver->services;
  services->lock(services->system);
  destroy_context(context);
  services->unlock(services->system);
}

enum gpuvp_status driver_describe_device(struct gpuvp_context *context, struct gpuvp_device_request *request) {
  *request = context->driver->device;
  request->sms = context->sms;
  return GPUVP_OK;
}
