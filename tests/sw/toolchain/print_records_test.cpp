// The host's half of printf in kernels.
#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <random>
#include <string>
#include <vector>

extern "C" {
#include "sw/device/print_buffer.h"
}

namespace {

std::string text(std::string letters) { return letters.append(8 - letters.size() % 8, '\0'); }

template <class T>
std::string bytes_of(T value) {
  return std::string(reinterpret_cast<const char *>(&value), sizeof value);
}

std::string whole(int64_t value) { return bytes_of(value); }

std::string record(const std::string &format, const std::string &arguments = "", print_stream stream = PRINT_OUTPUT) {
  std::string body = text(format) + arguments;
  return bytes_of(print_record{static_cast<uint32_t>(sizeof(print_record) + body.size()), stream}) + body;
}

// Standard output, a bar, and standard error.
std::string printed(const std::string &records) {
  char *texts[2];
  size_t sizes[2];
  FILE *output = open_memstream(&texts[0], &sizes[0]), *error = open_memstream(&texts[1], &sizes[1]);
  std::vector<char> exact(records.begin(), records.end());
  gpuvp_print_records(exact.data(), exact.size(), output, error);
  fclose(output);
  fclose(error);
  std::string both = std::string(texts[0], sizes[0]) + '|' + std::string(texts[1], sizes[1]);
  free(texts[0]);
  free(texts[1]);
  return both;
}

TEST(PrintRecords, FormatsAsPrintfDoes) {
  EXPECT_EQ(
      printed(record("%d %u %lld %hhx %zu", whole(-1) + whole(-1) + whole(-(1LL << 40)) + whole(0x1ff) + whole(7))),
      "-1 4294967295 -1099511627776 ff 7|");
  EXPECT_EQ(printed(record("%+08.2lf %e %c %p 5%%", bytes_of(1.5) + bytes_of(100.0) + whole('x') + whole(0x10))),
            "+0001.50 1.000000e+02 x 0x10 5%|");
  EXPECT_EQ(printed(record("%-10s%.2s%d", text("8 bytes!") + text("cut") + whole(3))), "8 bytes!  cu3|");
}

TEST(PrintRecords, TakesWidthsAndPrecisionsFromArguments) {
  EXPECT_EQ(printed(record("%*d,%*d,%*d", whole(3) + whole(1) + whole(-3) + whole(2) + whole(0) + whole(3))),
            "  1,2  ,3|");
  EXPECT_EQ(printed(record("%.*f %.*f", whole(0) + bytes_of(2.25) + whole(-1) + bytes_of(2.25))), "2 2.250000|");
}

TEST(PrintRecords, LeavesWhatItDoesNotKnowAsText) { EXPECT_EQ(printed(record("%n %y %d %", whole(1))), "%n %y 1 %|"); }

TEST(PrintRecords, KeepsTheStreamsApartAndStopsAtARecordThatDidNotFit) {
  EXPECT_EQ(printed(record("a") + record("b", "", PRINT_ERROR) + record("c") + whole(0) + record("stale")), "ac|b");
}

TEST(PrintRecords, StaysWithinDamagedRecords) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; round++) {
    std::string records = record("%s %d %.3f%%", text("some text") + whole(1) + bytes_of(1.0));
    for (int i = 0; i < 3; i++) records[random() % records.size()] = "%sdl.\x08\x00\xff"[random() % 8];
    EXPECT_EQ(printed(record("first") + records.substr(0, random() % (records.size() + 8))).substr(0, 5), "first");
  }
}

}  // namespace
