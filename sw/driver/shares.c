#include "sw/driver/shares.h"

// How many other contexts have the share, or -1 if one of them is of the same program.
static int users_of(const struct gpuvp_context *context, uint32_t share) {
  int users = 0;
  for (const struct frame_owner *owner = context->driver->books.strangers.next; owner; owner = owner->next) {
    if (owner->context == context || owner->context->share != share) continue;
    if (owner->context->program == context->program) return -1;
    users++;
  }
  return users;
}

void driver_share_assign(struct gpuvp_context *context) {
  const struct gpuvp_driver *driver = context->driver;
  const struct gpuvp_services *services = &driver->services;
  uint32_t program = services->program ? services->program(services->system, context->process) : context->queue.index;
  context->program = (uint16_t)(program % GPU_MAX_PROGRAMS);
  uint32_t shares = (uint32_t)larger(1, smaller(driver->options.sm_shares, driver->device.sms));
  context->sms = driver->device.sms / shares;
  if (shares == 1) return;

  int fewest = users_of(context, 0);
  for (uint32_t share = 1; share < shares; share++) {
    int users = users_of(context, share);
    if (users >= fewest) continue;
    fewest = users;
    context->share = share;
  }
  services->write_register(services->system, GPU_PROGRAM_SMS(context->program),
                           GPU_SM_RUN(context->share * context->sms, context->sms));
}
