// gpuvp as a user outside the checkout has it: installed, moved, and built against.
#include <gtest/gtest.h>

#include <filesystem>
#include <regex>
#include <sstream>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace gpuvp::test {
namespace {

class Installed : public testing::Test {
 protected:
  void SetUp() override {
    succeed({"cmake", "--install", build_path(""), "--prefix", folder.path("first")});
    std::filesystem::rename(folder.path("first"), tree);
  }

  std::string succeed(const std::vector<std::string> &command) const {
    const Outcome outcome = run_program(command, "", folder.path());
    EXPECT_EQ(outcome.status, 0) << command[0] << outcome;
    return outcome.out;
  }

  const ScratchFolder folder;
  const std::string tree = folder.path("moved");
};

TEST_F(Installed, TheTreeRunsACudaProgramAndNamesNeitherTheSourceNorTheBuild) {
  const std::string program = tree + "/share/gpuvp/sw/workloads/vecadd.cu";
  EXPECT_EQ(succeed({tree + "/bin/gpuvp", "run", "--config", tree + "/share/gpuvp/vp_configs/small.json", program, "--",
                     "1024"}),
            "vecadd n=1024 PASS\n");
  for (const char *part : {"/lib/cmake", "/lib/pkgconfig"}) {
    for (const auto &entry : std::filesystem::recursive_directory_iterator(tree + part)) {
      const std::string text = entry.is_regular_file() ? read_file(entry.path()) : "";
      for (const std::string &place : {source_path(""), build_path(""), folder.path()}) {
        EXPECT_FALSE(contains(text, place)) << entry.path() << " names " << place;
      }
    }
  }
}

TEST_F(Installed, TheLibrariesHaveNoGlobalsAndLeaveTheSimulationToItsOwner) {
  std::istringstream symbols(succeed({"objdump", "-tC", tree + "/lib/libgpuvp_platform.a",
                                      tree + "/lib/libgpuvp_models.a", tree + "/lib/libgpuvp_driver.a"}));
  const std::regex forbidden(R"(\b(sc_main|main)$|sc_st(op|art)|sc_pause|sc_set_time_resolution|tlm_global_quantum)"
                             R"(|sc_report_handler::set_)");
  // What the headers of SystemC and the C++ library put into every file is not ours.
  const std::regex variable(R"( \.t?(bss|data)(?!\.rel\.ro))"),
      theirs(R"(\t\w+ (\.hidden |guard variable for )*((std|sc_core|sc_dt|tlm\w*|boost)::|DW\.ref))");
  size_t count = 0;
  for (std::string line; std::getline(symbols, line); count++) {
    if (contains(line, "*UND*") || contains(line, "main")) EXPECT_FALSE(std::regex_search(line, forbidden)) << line;
    if (!contains(line, " O ") || !std::regex_search(line, variable)) continue;
    EXPECT_TRUE(std::regex_search(line, theirs)) << line;
  }
  EXPECT_GT(count, 1000u);
}

TEST_F(Installed, TheExamplesBuildAgainstThePackageAndRun) {
  succeed({"cmake", "-S", tree + "/share/gpuvp/examples", "-B", "user", "-GNinja", "-DCMAKE_PREFIX_PATH=" + tree,
           "-DCMAKE_DISABLE_FIND_PACKAGE_Boost=ON"});
  succeed({"cmake", "--build", "user"});
  ASSERT_FALSE(HasFailure());

  EXPECT_TRUE(contains(succeed({folder.path("user/own_platform")}), "4096 of 4096 right"));
  const std::string waveform = folder.read("own_platform.vcd");
  for (const char *name : {" irq ", " pc ", "$scope module warp0 "}) EXPECT_TRUE(contains(waveform, name)) << name;

  const std::string out = succeed({folder.path("user/own_dram")});
  std::smatch stock, slow;
  ASSERT_TRUE(std::regex_search(out, stock, std::regex("stock: scale took ([0-9]+)"))) << out;
  ASSERT_TRUE(std::regex_search(out, slow, std::regex("slow: scale took ([0-9]+)"))) << out;
  EXPECT_GT(std::stoul(slow[1]), 2 * std::stoul(stock[1]));
  EXPECT_TRUE(contains(out, "both right"));
}

}  // namespace
}  // namespace gpuvp::test
