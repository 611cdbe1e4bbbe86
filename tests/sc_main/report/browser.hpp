// Opens a report in headless Chromium, with probe.js.
#pragma once

#include <string>

#include "tests/support/stats.hpp"

namespace gpuvp::test {

// Runs the body of a JavaScript function in the page, and gives the object that it returns. The test fails if the page
// raises an error, asks for anything outside itself, shows a broken figure or has an axis without a unit.
Fields look_at_page(const std::string &path, const std::string &script);

}  // namespace gpuvp::test
