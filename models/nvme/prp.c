// Physical region pages: how a command names the host memory of its data.
#include "models/nvme/state.h"

enum { LIST_ENTRIES = NVME_PAGE_BYTES / sizeof(uint64_t) };

// Reads the addresses of `count` whole pages from a chain of lists.
static uint16_t read_lists(struct nvme *nvme, uint64_t list, uint64_t *pages, uint32_t count) {
  if (list % sizeof *pages) return refusal(NVME_STATUS_BAD_PRP_OFFSET);
  for (;;) {
    uint32_t entries = (uint32_t)lesser(count, LIST_ENTRIES - list % NVME_PAGE_BYTES / sizeof *pages);
    if (!nvme_dma(nvme, list, pages, entries * (uint32_t)sizeof *pages, false)) return NVME_STATUS_TRANSFER_ERROR;
    if (entries == count) return NVME_STATUS_SUCCESS;
    // A list that another points to fills its page, so no chain can go round for ever.
    list = pages[entries - 1];
    if (list % NVME_PAGE_BYTES) return refusal(NVME_STATUS_BAD_PRP_OFFSET);
    pages += entries - 1;
    count -= entries - 1;
  }
}

// Finds every page before any data moves, so that a malformed command harms nothing.
static uint16_t find_pages(struct nvme *nvme, const struct nvme_submission *entry, uint64_t *pages, uint32_t count) {
  if (entry->prp1 % sizeof(uint32_t)) return refusal(NVME_STATUS_BAD_PRP_OFFSET);
  pages[0] = entry->prp1;
  if (count == 2) pages[1] = entry->prp2;
  uint16_t status = count > 2 ? read_lists(nvme, entry->prp2, pages + 1, count - 1) : NVME_STATUS_SUCCESS;
  for (uint32_t page = 1; page < count && !status; page++) {
    if (pages[page] % NVME_PAGE_BYTES) status = refusal(NVME_STATUS_BAD_PRP_OFFSET);
  }
  return status;
}

uint16_t nvme_move_data(struct nvme *nvme, const struct nvme_submission *entry, uint32_t bytes, bool to_host) {
  uint32_t count = (uint32_t)divide_rounding_up(entry->prp1 % NVME_PAGE_BYTES + bytes, NVME_PAGE_BYTES);
  uint16_t status = find_pages(nvme, entry, nvme->pages, count);
  // As on PCIe, no transaction crosses a page.
  for (uint32_t page = 0, done = 0; page < count && !status; page++) {
    uint64_t address = nvme->pages[page];
    uint32_t piece = (uint32_t)lesser(bytes - done, NVME_PAGE_BYTES - address % NVME_PAGE_BYTES);
    if (!nvme_dma(nvme, address, nvme->buffer + done, piece, to_host)) status = NVME_STATUS_TRANSFER_ERROR;
    done += piece;
  }
  return status;
}
