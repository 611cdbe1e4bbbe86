#include "platform/config/configuration.hpp"

namespace gpuvp {

void Configuration::set(const std::string &key, const std::string &value) { values_[key] = std::stoull(value); }

void Configuration::fill(const parameter_table &table, void *parameters) const {
  for (size_t index = 0; index < table.count; index++) {
    const parameter &row = table.rows[index];
    const auto found = values_.find(row.key);
    parameter_store(&row, parameters, found == values_.end() ? row.default_value : found->second);
  }
}

}  // namespace gpuvp
