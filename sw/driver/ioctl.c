// Carries a request from a process to the function that serves it, by the rules of compatibility in ioctl.h.
#include "sw/driver/requests.h"

enum request_manner {
  ANSWERS = 1,        // the struct is copied back
  ALONE = 2,          // the context's other threads wait their turn
  DESPITE_FAULT = 4,  // the function decides what a fault means to it
};

#define ARGUMENT_MEMBER(number, type, function, manner) struct type function;
union argument {
  DRIVER_REQUESTS(ARGUMENT_MEMBER)
};

struct request_kind {
  enum gpuvp_status (*serve)(struct gpuvp_context *context, union argument *argument);
  uint32_t bytes;
  uint32_t manner;
};

#define SERVE_FUNCTION(number, type, function, manner)                                                 \
  static enum gpuvp_status serve_##function(struct gpuvp_context *context, union argument *argument) { \
    return driver_##function(context, &argument->function);                                            \
  }
DRIVER_REQUESTS(SERVE_FUNCTION)

#define KIND_ROW(number, type, function, manner) \
  [GPUVP_REQUEST_NUMBER(number)] = {serve_##function, sizeof(struct type), manner},
static const struct request_kind kinds[] = {DRIVER_REQUESTS(KIND_ROW)};

static const struct request_kind *kind_of(uint32_t request) {
  uint32_t number = GPUVP_REQUEST_NUMBER(request);
  bool ours = request == (GPUVP_REQUEST_BASE | GPUVP_REQUEST_BYTES(request) << 16 | number);
  return ours && number < sizeof kinds / sizeof kinds[0] && kinds[number].serve ? &kinds[number] : NULL;
}

// A program newer than this driver may send a longer struct, as long as it asks nothing by the extra fields.
static enum gpuvp_status check_unknown_fields(const struct gpuvp_context *context, struct range fields) {
  const struct gpuvp_services *services = &context->driver->services;
  for (uint64_t address = fields.start; address < fields.end; address++) {
    uint8_t byte;
    if (!services->copy_from_process(services->system, context->process, &byte, address, 1)) return GPUVP_INVALID_VALUE;
    if (byte) return GPUVP_UNSUPPORTED;
  }
  return GPUVP_OK;
}

static enum gpuvp_status serve(struct gpuvp_context *context, const struct request_kind *kind, uint64_t address,
                               uint32_t sent_bytes) {
  const struct gpuvp_services *services = &context->driver->services;
  bool heeds_fault = !(kind->manner & DESPITE_FAULT);
  if (heeds_fault && context->queue.fault) return context->queue.fault;

  union argument argument;
  size_t bytes = smaller(sent_bytes, kind->bytes);
  if (bytes < kind->bytes) __builtin_memset(&argument, 0, sizeof argument);
  if (!services->copy_from_process(services->system, context->process, &argument, address, bytes)) {
    return GPUVP_INVALID_VALUE;
  }
  enum gpuvp_status status = check_unknown_fields(context, (struct range){address + bytes, address + sent_bytes});
  if (status) return status;

  status = kind->serve(context, &argument);
  driver_context_ring(context);
  if (heeds_fault && context->queue.fault) return context->queue.fault;
  if (status || !(kind->manner & ANSWERS)) return status;
  bool answered = services->copy_to_process(services->system, context->process, address, &argument, bytes);
  return answered ? GPUVP_OK : GPUVP_INVALID_VALUE;
}

void driver_take_turn(struct gpuvp_context *context) {
  const struct gpuvp_services *services = &context->driver->services;
  context->threads_waiting++;
  while (context->busy) services->wait(services->system, GPUVP_NO_DEADLINE);
  context->threads_waiting--;
  context->busy = true;
}

void driver_end_turn(struct gpuvp_context *context) {
  context->busy = false;
  if (context->threads_waiting) context->driver->services.wake_all(context->driver->services.system);
}

int gpuvp_driver_ioctl(struct gpuvp_context *context, uint32_t request, uint64_t argument) {
  const struct gpuvp_services *services = &context->driver->services;
  const struct request_kind *kind = kind_of(request);
  if (!kind) return GPUVP_UNSUPPORTED;
  services->lock(services->system);
  if (kind->manner & ALONE) driver_take_turn(context);
  enum gpuvp_status status = serve(context, kind, argument, GPUVP_REQUEST_BYTES(request));
  if (kind->manner & ALONE) driver_end_turn(context);
  services->unlock(services->system);
  return (int)status;
}
