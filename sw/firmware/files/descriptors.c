#include "sw/firmware/files/descriptors.h"

#include <linux/errno.h>

struct file *descriptor_file(const struct descriptors *table, uint64_t descriptor) {
  return descriptor < MAX_DESCRIPTORS ? table->files[descriptor] : NULL;
}

long descriptor_add(struct descriptors *table, struct file *file, uint64_t lowest) {
  for (uint64_t descriptor = lowest; descriptor < MAX_DESCRIPTORS; descriptor++) {
    if (table->files[descriptor]) continue;
    table->files[descriptor] = file;
    return (long)descriptor;
  }
  file_release(file);
  return -EMFILE;
}

long descriptor_replace(struct descriptors *table, uint64_t descriptor, struct file *file) {
  struct file *old = table->files[descriptor];
  table->files[descriptor] = file;
  return old ? file_release(old) : 0;
}

void descriptors_close_all(struct descriptors *table) {
  for (uint64_t descriptor = 0; descriptor < MAX_DESCRIPTORS; descriptor++) {
    if (table->files[descriptor]) descriptor_replace(table, descriptor, NULL);
  }
}
