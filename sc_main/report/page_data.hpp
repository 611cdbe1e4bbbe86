// What the page's scripts draw. Each throws Error for input that it cannot use.
#pragma once

#include <boost/json/object.hpp>
#include <string>

namespace gpuvp {

boost::json::object run_page_data(const std::string &stats_path);
boost::json::object study_page_data(const std::string &sweep_folder);

}  // namespace gpuvp
