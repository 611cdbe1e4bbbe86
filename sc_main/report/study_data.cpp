// A sweep's results as the page wants them: each point with its value for each plot, and the place of its baseline.
#include <boost/json/value.hpp>
#include <boost/json/value_from.hpp>

#include "sc_main/report/page_data.hpp"
#include "sc_main/sweep/results.hpp"

namespace gpuvp {
namespace {

template <class Number>
boost::json::value number_or_null(const std::optional<Number> &number) {
  return number ? boost::json::value(*number) : boost::json::value();
}

boost::json::object point_data(const SweepResults &results, const PointResult &point) {
  boost::json::array values;
  for (const Plot &plot : results.plots) values.push_back(number_or_null(results.value(plot, point)));
  return {{"position", boost::json::value_from(point.position)},
          {"baseline", &results.baseline_of(point) - results.points.data()},
          {"status", status_name(point.outcome.status)},
          {"cause", point.outcome.cause},
          {"values", std::move(values)}};
}

}  // namespace

boost::json::object study_page_data(const std::string &sweep_folder) {
  const SweepResults results = load_sweep(sweep_folder);
  boost::json::array axes, plots, points;
  for (const Axis &axis : results.axes) {
    axes.push_back({{"name", axis.name},
                    {"values", boost::json::value_from(axis.values)},
                    {"baseline", number_or_null(axis.baseline)}});
  }
  for (const Plot &plot : results.plots) {
    plots.push_back({{"name", plot.name},
                     {"numerator", boost::json::value_from(plot.numerator)},
                     {"denominator", boost::json::value_from(plot.denominator)},
                     {"relative", plot.relative}});
  }
  for (const PointResult &point : results.points) {
    if (!point.is_extra) points.emplace_back(point_data(results, point));
  }
  return {{"kind", "study"},
          {"title", results.title},
          {"description", results.description},
          {"quick", results.quick},
          {"axes", std::move(axes)},
          {"plots", std::move(plots)},
          {"points", std::move(points)}};
}

}  // namespace gpuvp
