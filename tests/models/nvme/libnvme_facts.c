// libnvme's column of facts.h.
#include <libnvme.h>

#include "tests/models/nvme/facts.h"

#define THEIR_VALUE(ours, theirs) theirs,
const uint64_t libnvme_facts[] = {NVME_FACTS(THEIR_VALUE)};
