#include "models/trace/options.h"

#include <fnmatch.h>
#include <string.h>

#include "models/trace/trace.h"

bool trace_filter_chooses(const char *filter, const char *name) {
  char scope[TRACE_LONGEST_NAME];
  snprintf(scope, sizeof scope, "%s", name);
  while (fnmatch(filter, scope, 0) != 0) {
    char *dot = strrchr(scope, '.');
    if (!dot) return false;
    *dot = '\0';
  }
  return true;
}

bool trace_options_choose(const struct trace_options *options, const char *name) {
  for (size_t i = 0; i < options->filter_count; i++) {
    if (trace_filter_chooses(options->filters[i], name)) return true;
  }
  return options->filter_count == 0;
}
