// The bench's row for DRAGON: a kernel that streams a file far larger than both memories.
#pragma once

void bench_dragon(const char *gpuvp_path, int runs, const char *log_path);
