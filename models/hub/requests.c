#include "models/hub/requests.h"

#include <stdarg.h>
#include <stdio.h>

struct dma dma_request(uint64_t address, void *data, uint32_t bytes, bool is_write) {
  return (struct dma){{.kind = MESSAGE_DMA, .address = address}, data, bytes, is_write};
}

bool outcome_fail(struct outcome *outcome, enum gpu_error error, uint64_t address, const char *problem, ...) {
  if (outcome->error) return false;
  outcome->error = error;
  outcome->fault.address = address;
  va_list arguments;
  va_start(arguments, problem);
  vsnprintf(outcome->problem, sizeof outcome->problem, problem, arguments);
  va_end(arguments);
  return false;
}
