// Prints a table of how CPU time grows with the footprint of a program that pages on demand.
#pragma once

void bench_paging(const char *gpuvp_path, int runs, const char *log_path);
