#include "models/common/parameter.h"

void parameter_store(const struct parameter *row, void *parameters, uint64_t value) {
  void *field = (char *)parameters + row->offset;
  switch (row->field_bytes) {
  case sizeof(bool): *(bool *)field = value != 0; break;
  case sizeof(uint32_t): *(uint32_t *)field = (uint32_t)value; break;
  default: *(uint64_t *)field = value; break;
  }
}

void parameter_store_defaults(const struct parameter_table *table, void *parameters) {
  for (size_t i = 0; i < table->count; i++) parameter_store(&table->rows[i], parameters, table->rows[i].default_value);
}
