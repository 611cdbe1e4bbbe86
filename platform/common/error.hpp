#pragma once

#include <stdexcept>

namespace gpuvp {

// A mistake in the platform's input. The text is for the user, and names the cause and the place.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace gpuvp
