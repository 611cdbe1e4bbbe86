// A process's table of open files.
#pragma once

#include "sw/firmware/files/file.h"

#define MAX_DESCRIPTORS 1024

struct descriptors {
  struct file *files[MAX_DESCRIPTORS];
};

// NULL if it is not open.
struct file *descriptor_file(const struct descriptors *table, uint64_t descriptor);
// Takes over a reference to the file. Returns the first free descriptor from `lowest`, or a negated errno.
long descriptor_add(struct descriptors *table, struct file *file, uint64_t lowest);
// Takes over a reference to the file, which may be NULL, and closes what the descriptor held.
long descriptor_replace(struct descriptors *table, uint64_t descriptor, struct file *file);
void descriptors_close_all(struct descriptors *table);
