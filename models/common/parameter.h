// How a block declares its parameters: one list, from which come its struct, its defaults (the V100's),
// validation, `gpuvp config` and the reference page.
//
//   #define DRAM_PARAMETERS(X) X(COUNT, banks, "gpu.dram.banks", 16, RANGE(1, 64), "Banks in each channel")
//   DECLARE_PARAMETERS(dram, DRAM_PARAMETERS);            // header: struct dram_parameters, dram_parameter_table
//   DEFINE_PARAMETER_TABLE(dram, DRAM_PARAMETERS, NULL);  // one source file, at the start of a line
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)
#define NANOSECONDS UINT64_C(1000)
#define MICROSECONDS UINT64_C(1000000)
#define MEGAHERTZ UINT64_C(1000000)

enum parameter_unit {
  PARAMETER_FLAG,
  PARAMETER_CHOICE,
  PARAMETER_COUNT,
  PARAMETER_CYCLES,
  PARAMETER_BYTES,
  PARAMETER_PICOSECONDS,
  PARAMETER_HERTZ,
  PARAMETER_BYTES_PER_SECOND,
};

#define PARAMETER_TYPE_FLAG bool
#define PARAMETER_TYPE_CHOICE uint32_t
#define PARAMETER_TYPE_COUNT uint32_t
#define PARAMETER_TYPE_CYCLES uint32_t
#define PARAMETER_TYPE_BYTES uint64_t
#define PARAMETER_TYPE_PICOSECONDS uint64_t
#define PARAMETER_TYPE_HERTZ uint64_t
#define PARAMETER_TYPE_BYTES_PER_SECOND uint64_t

struct parameter {
  const char *key;
  const char *help;
  enum parameter_unit unit;
  size_t offset;
  size_t field_bytes;
  uint64_t default_value;
  uint64_t minimum, maximum;
  uint64_t multiple_of;  // 0 if any value in the range will do
  bool power_of_two;
  const char *(*choice_name)(uint32_t index);  // NULL past the last choice
};

struct parameter_table {
  const struct parameter *rows;
  size_t count;
  size_t struct_bytes;
  // Optional rule between several parameters: returns what is wrong, naming the keys, or NULL.
  const char *(*check)(const void *parameters);
};

// The values that a parameter may take.
#define RANGE(low, high) .minimum = (low), .maximum = (high)
#define MULTIPLES(step, low, high) RANGE(low, high), .multiple_of = (step)
#define POWERS_OF_TWO(low, high) RANGE(low, high), .power_of_two = true
#define TRUE_OR_FALSE RANGE(0, 1)
#define CHOICES(name_function) .choice_name = (name_function)

#define PARAMETER_FIELD(unit, field, ...) PARAMETER_TYPE_##unit field;
#define DECLARE_PARAMETERS(block, LIST) \
  struct block##_parameters {           \
    LIST(PARAMETER_FIELD)               \
  };                                    \
  extern const struct parameter_table block##_parameter_table

#define PARAMETER_ROW(row_unit, field, row_key, row_default, values, row_help) \
  {.key = (row_key),                                                           \
   .help = (row_help),                                                         \
   .unit = PARAMETER_##row_unit,                                               \
   .offset = offsetof(parameter_owner, field),                                 \
   .field_bytes = sizeof(PARAMETER_TYPE_##row_unit),                           \
   .default_value = (row_default),                                             \
   values},
#define PARAMETER_ONE(...) +1

// A source file may define one parameter table.
#define DEFINE_PARAMETER_TABLE(block, LIST, check_function)                                            \
  typedef struct block##_parameters parameter_owner;                                                   \
  static const struct parameter block##_parameter_rows[] = {LIST(PARAMETER_ROW)};                      \
  const struct parameter_table block##_parameter_table = {block##_parameter_rows, LIST(PARAMETER_ONE), \
                                                          sizeof(parameter_owner), check_function}

void parameter_store(const struct parameter *row, void *parameters, uint64_t value);
void parameter_store_defaults(const struct parameter_table *table, void *parameters);
