// A process's stdin, stdout and stderr.
#pragma once

#include "sw/firmware/files/file.h"

// `stream` is 0, 1 or 2. With `whole_lines`, output waits for the end of its line, so that programs can share it.
long console_open(struct file *file, unsigned stream, bool whole_lines);
