// Prints a table of the time that a sweep of 1,000 short points spends outside their runs.
#pragma once

void bench_sweep(const char *gpuvp_path, int runs, const char *log_path);
