// A message's line in the log, such as "read request sm0 to l2_bank3, address 200080, sectors f".
#pragma once

#include "models/message/message.h"
#include "models/trace/log.h"

void message_log(const struct trace_scope *scope, log_channel channel, const struct gpu_parameters *gpu,
                 const struct message *message);
