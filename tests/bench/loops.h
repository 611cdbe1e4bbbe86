// Prints what gpuvp loops costs: profiling, against a plain run, and choosing among 1,000 loops.
#pragma once

void bench_loops(const char *gpuvp_path, int runs, const char *log_path);
