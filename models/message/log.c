#include "models/message/log.h"

#include <inttypes.h>

struct endpoint_name {
  char text[24];
};

static struct endpoint_name name_endpoint(const struct gpu_parameters *gpu, unsigned endpoint) {
  struct endpoint_name name;
  if (endpoint < gpu->sms) {
    snprintf(name.text, sizeof name.text, "sm%u", endpoint);
  } else if (endpoint < gmmu_endpoint(gpu)) {
    snprintf(name.text, sizeof name.text, "l2_bank%u", endpoint - gpu->sms);
  } else {
    snprintf(name.text, sizeof name.text, "%s",
             endpoint == gmmu_endpoint(gpu)  ? "mmu"
             : endpoint == hub_endpoint(gpu) ? "hub"
                                             : "host");
  }
  return name;
}

static const char *name_kind(enum message_kind kind) {
  switch (kind) {
  case MESSAGE_READ: return "read";
  case MESSAGE_WRITE: return "write";
  case MESSAGE_PERFORM: return "perform";
  case MESSAGE_TRANSLATE: return "translate";
  case MESSAGE_INVALIDATE: return "invalidate";
  case MESSAGE_FETCH: return "fetch";
  case MESSAGE_WRITE_BACK: return "write_back";
  case MESSAGE_ACQUIRE: return "acquire";
  case MESSAGE_RELEASE: return "release";
  default: return "control";
  }
}

void message_log(const struct trace_scope *scope, log_channel channel, const struct gpu_parameters *gpu,
                 const struct message *message) {
  if (!log_wants(scope, channel, message->cycle)) return;
  if (message->kind == MESSAGE_ACQUIRE || message->kind == MESSAGE_RELEASE) {
    log_line(scope, channel, message->cycle, "%s %s sm%u, address %" PRIx64 ", mutex %" PRIu32,
             name_kind(message->kind), message->is_reply ? "reply to" : "request from",
             message->is_reply ? message->destination : message->source, message->address, message->mutex.number);
    return;
  }
  log_line(scope, channel, message->cycle, "%s %s %s to %s, address %" PRIx64 ", sectors %x", name_kind(message->kind),
           message->is_reply ? "reply" : "request", name_endpoint(gpu, message->source).text,
           name_endpoint(gpu, message->destination).text, message->address, message->sectors);
}
