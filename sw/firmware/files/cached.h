// The user's regular files, read and written through the page cache and NVMe.
//
// A write also reaches the host's file at once, at no cost. So a run that is cut short loses nothing, as a program that
// is killed loses nothing, and the host always knows a file's size. The page cache still writes it, and pays for that.
#pragma once

#include "sw/firmware/files/file.h"

// Puts a file that hosted.c has just opened behind the page cache, if it belongs there. May sleep.
void cached_adopt(struct file *file);

// Whether any file is cached.
bool cached_any(void);
// Writes a file's changes, and forgets its pages. Call it before anything else changes the file. May sleep.
void cached_settle(uint64_t identity);
// The same for all files.
void cached_finish(void);

// Returns a new namespace for a file. If none is free it takes another file's, and may answer -EINPROGRESS.
long cached_attach(const struct file *file, uint64_t bytes, bool writable);
