// Small objects come in sizes that are powers of two, with a free list for each. Large ones take whole frames.
#include "sw/firmware/memory/heap.h"

#include "sw/firmware/memory/frames.h"

enum { SMALLEST_BYTES = 16, SIZES = 8, LARGEST_BYTES = SMALLEST_BYTES << (SIZES - 1) };

struct free_object {
  struct free_object *next;
};

static struct free_object *free_lists[SIZES];

static unsigned size_index(size_t bytes) {
  unsigned index = 0;
  while ((size_t)SMALLEST_BYTES << index < bytes) index++;
  return index;
}

static uint64_t frames_for(size_t bytes) { return (bytes - 1) / PAGE_BYTES + 1; }

static void push(struct free_object **list, struct free_object *object) {
  object->next = *list;
  *list = object;
}

void *heap_take(size_t bytes) {
  if (bytes > LARGEST_BYTES) return frames_take(frames_for(bytes));
  unsigned index = size_index(bytes);
  struct free_object **list = &free_lists[index];
  if (!*list) {
    char *frame = frames_take(1);
    if (!frame) return NULL;
    for (size_t offset = 0; offset < PAGE_BYTES; offset += (size_t)SMALLEST_BYTES << index) {
      push(list, (struct free_object *)(frame + offset));
    }
  }
  struct free_object *object = *list;
  *list = object->next;
  return memset(object, 0, bytes);
}

void heap_give(void *object, size_t bytes) {
  if (!object) return;
  if (bytes > LARGEST_BYTES) {
    frames_give(object, frames_for(bytes));
  } else {
    push(&free_lists[size_index(bytes)], object);
  }
}
