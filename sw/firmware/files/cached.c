#include "sw/firmware/files/cached.h"

#include <linux/errno.h>
#include <linux/fcntl.h>

#include "sw/firmware/files/gpu.h"
#include "sw/firmware/files/hosted.h"
#include "sw/firmware/files/storage.h"
#include "sw/firmware/machine/simulator.h"
#include "sw/firmware/memory/frames.h"
#include "sw/firmware/memory/heap.h"

// What all who have a file open share. It outlasts them for as long as it has a namespace.
struct inode {
  struct cached_file pages;  // it gets its namespace at its first transfer
  bool is_writable;          // the namespace
  bool is_released;          // write-back has begun, so that the namespace can go
  uint64_t identity;
  uint64_t users, syncing_count;
  struct inode *next;  // in the order of opening
};

static struct inode *inodes;

bool cached_any(void) { return inodes; }

// Where it is in the list, or the end of the list. A removed file has no identity, and matches none.
static struct inode **find_inode(uint64_t identity) {
  struct inode **link = &inodes;
  while (*link && (!identity || (*link)->identity != identity)) link = &(*link)->next;
  return link;
}

static void unlink_inode(const struct inode *inode) {
  struct inode **link = &inodes;
  while (*link != inode) link = &(*link)->next;
  *link = inode->next;
}

static void free_if_unused(struct inode *inode) {
  if (inode->users || inode->pages.namespace_id) return;
  unlink_inode(inode);
  heap_give(inode, sizeof *inode);
}

// Writes the changes, forgets the pages and gives up the namespace. False while that waits for I/O.
static bool release_namespace(struct inode *inode) {
  struct cached_file *pages = &inode->pages;
  if (!pages->namespace_id) return true;
  if (!inode->is_released) gpuvp_cache_write_back(pages);
  inode->is_released = true;
  if (pages->writing_count || inode->syncing_count || !gpuvp_cache_drop(pages)) return false;
  SEMIHOST(DETACH_NAMESPACE, pages->namespace_id);
  pages->namespace_id = 0;
  inode->is_released = false;
  return true;
}

static void settle(struct inode *inode) {
  inode->users++;
  while (!release_namespace(inode)) storage_wait();
  inode->users--;
  free_if_unused(inode);
}

void cached_settle(uint64_t identity) {
  struct inode *inode = *find_inode(identity);
  if (inode) settle(inode);
}

void cached_finish(void) {
  for (struct inode *inode = inodes, *next; inode; inode = next) {
    next = inode->next;
    settle(inode);
  }
}

long cached_attach(const struct file *file, uint64_t bytes, bool writable) {
  for (;;) {
    long result = SEMIHOST(ATTACH_NAMESPACE, 0, file->number, bytes, writable);
    struct inode *oldest = inodes;
    while (oldest && !oldest->pages.namespace_id) oldest = oldest->next;
    if (result != -EMFILE || !oldest) return result;
    if (!release_namespace(oldest)) return -EINPROGRESS;
    free_if_unused(oldest);
  }
}

static uint64_t host_size(struct file *file) {
  struct file_status status;
  return hosted_file.status(file, &status) < 0 ? 0 : status.bytes;
}

// Gives the inode a namespace that will do for a transfer. Something else may have changed the size of the file, which
// matters when a transfer reaches what was its end.
static long prepare(struct file *file, enum direction direction, uint64_t offset) {
  struct inode *inode = file->inode;
  struct cached_file *pages = &inode->pages;
  bool will_do = pages->namespace_id && !inode->is_released && (direction == FILE_READ || inode->is_writable);
  if (will_do && (offset < pages->bytes || host_size(file) == pages->bytes)) return 0;
  if (!release_namespace(inode)) return -EINPROGRESS;
  pages->bytes = host_size(file);
  inode->is_writable = file_allows(file, FILE_WRITE);
  long result = cached_attach(file, pages->bytes, inode->is_writable);
  if (result > 0) pages->namespace_id = (uint32_t)result;
  return result < 0 ? result : 0;
}

// The pages of a transfer's first piece, and where its bytes lie in them.
struct piece {
  uint64_t start;
  struct host_span span;
  uint8_t *data;
  uint64_t bytes;
};

static long hold_piece(struct cached_file *pages, uint64_t offset, uint64_t bytes, enum backing_use use,
                       struct piece *piece) {
  piece->start = align_down(offset, PAGE_BYTES);
  uint64_t revocations = gpuvp_cache_revocations(pages->cache);
  switch (
      gpuvp_cache_hold(pages, piece->start, align_up(offset + bytes, PAGE_BYTES) - piece->start, use, &piece->span)) {
  case GPUVP_OK: break;
  case GPUVP_NOT_READY: return -EINPROGRESS;
  case GPUVP_OUT_OF_MEMORY: return -ENOMEM;
  default: return -EIO;
  }
  piece->data = piece->span.memory + offset % PAGE_BYTES;
  piece->bytes = min(bytes, piece->span.bytes - offset % PAGE_BYTES);
  if (gpuvp_cache_revocations(pages->cache) == revocations) return 0;
  // The caller's buffer may have been a page of a mapped file, which the hold has taken away.
  gpuvp_cache_let_go(pages, piece->start, piece->span.bytes, BACKING_READ);
  return -EINPROGRESS;
}

static long read_piece(struct cached_file *pages, void *buffer, uint64_t bytes, uint64_t offset) {
  if (offset >= pages->bytes) return 0;
  struct piece piece;
  long error = hold_piece(pages, offset, min(bytes, pages->bytes - offset), BACKING_READ, &piece);
  if (error) return error;
  memcpy(buffer, piece.data, piece.bytes);
  gpuvp_cache_let_go(pages, piece.start, piece.span.bytes, BACKING_READ);
  return (long)piece.bytes;
}

// A piece is whole pages, which need not be read first, or else lies within one.
static long write_piece(struct file *file, void *buffer, uint64_t bytes, uint64_t offset) {
  struct cached_file *pages = &file->inode->pages;
  bool whole = offset % PAGE_BYTES == 0 && bytes >= PAGE_BYTES;
  bytes = whole ? align_down(bytes, PAGE_BYTES) : min(bytes, PAGE_BYTES - offset % PAGE_BYTES);
  struct piece piece;
  long error = hold_piece(pages, offset, bytes, whole ? BACKING_OVERWRITE : BACKING_MODIFY, &piece);
  if (error) return error;
  long written = hosted_file.transfer(file, FILE_WRITE, buffer, piece.bytes, offset);
  enum backing_use use = written <= 0 ? BACKING_READ : BACKING_MODIFY;
  if (written > 0) {
    memcpy(piece.data, buffer, (size_t)written);
    if (whole && (uint64_t)written == piece.bytes) use = BACKING_OVERWRITE;
    if (offset + (uint64_t)written > pages->bytes) {
      pages->bytes = offset + (uint64_t)written;
      SEMIHOST(RESIZE_NAMESPACE, pages->namespace_id, pages->bytes);
    }
  }
  gpuvp_cache_let_go(pages, piece.start, piece.span.bytes, use);
  return written;
}

static long transfer(struct file *file, enum direction direction, void *buffer, uint64_t bytes, uint64_t offset) {
  long error = prepare(file, direction, offset);
  if (error == -EINPROGRESS) return error;
  if (error) return hosted_file.transfer(file, direction, buffer, bytes, offset);  // it can have no namespace
  if (direction == FILE_WRITE) return write_piece(file, buffer, bytes, offset);
  return read_piece(&file->inode->pages, buffer, bytes, offset);
}

static long truncate(struct file *file, uint64_t bytes) {
  settle(file->inode);
  return hosted_file.truncate(file, bytes);
}

static long sync(struct file *file) {
  struct inode *inode = file->inode;
  if (!inode->pages.namespace_id || !inode->is_writable) return hosted_file.sync(file);
  inode->syncing_count++;
  bool synced = gpuvp_cache_sync(&inode->pages);
  inode->syncing_count--;
  return synced ? 0 : -EIO;
}

static long close(struct file *file) {
  struct inode *inode = file->inode;
  if (file_allows(file, FILE_WRITE) && inode->pages.namespace_id) gpuvp_cache_write_back(&inode->pages);
  inode->users--;
  free_if_unused(inode);
  return hosted_file.close(file);
}

static long status(struct file *file, struct file_status *status) { return hosted_file.status(file, status); }

static long set_permissions(struct file *file, uint64_t permissions) {
  return hosted_file.set_permissions(file, permissions);
}

// Several simulators may append to one file, so writing its last page back could undo another's work.
static bool belongs_in_cache(const struct file *file, const struct file_status *status) {
  return (status->mode & MODE_TYPE) == MODE_REGULAR && !(file->flags & O_APPEND) &&
         gpu_driver_options().files == DRIVER_FILES_NVME;
}

void cached_adopt(struct file *file) {
  static const struct file_type type = {.status = status,
                                        .transfer = transfer,
                                        .truncate = truncate,
                                        .set_permissions = set_permissions,
                                        .sync = sync,
                                        .close = close};
  struct file_status facts;
  if (status(file, &facts) < 0) return;
  struct page_cache *cache = belongs_in_cache(file, &facts) ? storage_cache() : NULL;
  if (!cache) {
    cached_settle(facts.identity);
    return;
  }
  struct inode *inode = *find_inode(facts.identity);
  if (inode) {
    unlink_inode(inode);
  } else {
    inode = heap_take(sizeof *inode);
    if (!inode) return;
    *inode = (struct inode){.pages = {.cache = cache}, .identity = facts.identity};
  }
  inode->next = NULL;
  *find_inode(0) = inode;
  inode->users++;
  file->inode = inode;
  file->type = &type;
  if (inode->pages.bytes != facts.bytes) settle(inode);
}
