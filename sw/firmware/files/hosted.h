// The user's own files, reached through semihosting.
#pragma once

#include "sw/firmware/files/file.h"

extern const struct file_system hosted_file_system;
extern const struct file_type hosted_file;

// Makes `file` stand for an open semihosting handle, which it will close.
void hosted_adopt(struct file *file, uint64_t handle);
