// A memory that takes every liberty that the base protocol allows, at random: it waits, holds requests back, answers
// out of order by any of the paths, keeps payloads afterwards, and moves pages that it has given pointers to.
#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <functional>
#include <map>
#include <random>
#include <systemc>
#include <tlm>
#include <vector>

namespace gpuvp::test {

template <unsigned Width>
class AwkwardMemory : public sc_core::sc_module, tlm::tlm_fw_transport_if<> {
 public:
  using Payload = tlm::tlm_generic_payload;
  static constexpr uint64_t PAGE_BYTES = 4096;

  tlm::tlm_target_socket<Width> socket{"socket"};
  bool is_like_riscv_vp = false;  // leaves a good access's status incomplete, and has no DMI
  bool moves_pages = true;
  std::function<void(const Payload &)> on_request = [](const Payload &) {};

  AwkwardMemory(const sc_core::sc_module_name &name, uint32_t seed, uint64_t bytes)
      : sc_module(name), random_(seed), bytes_(bytes) {
    socket.bind(static_cast<tlm::tlm_fw_transport_if<> &>(*this));
    SC_METHOD(take_due_steps);
    sensitive << step_due_;
    dont_initialize();
  }

  void write(uint64_t address, const std::string &bytes) {
    for (const char byte : bytes) at(address++) = static_cast<uint8_t>(byte);
  }
  std::string read(uint64_t address, size_t count) {
    std::string bytes(count, '\0');
    for (char &byte : bytes) byte = static_cast<char>(at(address++));
    return bytes;
  }

 private:
  SC_HAS_PROCESS(AwkwardMemory);

  uint8_t &at(uint64_t address) {
    return pages_.try_emplace(address / PAGE_BYTES, PAGE_BYTES).first->second[address % PAGE_BYTES];
  }
  bool one_in(uint32_t count) { return random_() % count == 0; }
  sc_core::sc_time a_while() { return {one_in(4) ? 0 : static_cast<double>(random_() % 700), sc_core::SC_NS}; }

  void after(const sc_core::sc_time &delay, std::function<void()> step) {
    steps_.emplace(sc_core::sc_time_stamp() + delay, std::move(step));
    step_due_.notify(delay);
  }
  void take_due_steps() {
    while (!steps_.empty() && steps_.begin()->first == sc_core::sc_time_stamp())
      steps_.extract(steps_.begin()).mapped()();
    if (!steps_.empty()) step_due_.notify(steps_.begin()->first - sc_core::sc_time_stamp());
  }

  void serve(Payload &payload) {
    const uint64_t address = payload.get_address();
    if (address >= bytes_ || payload.get_data_length() > bytes_ - address) {
      payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
      return;
    }
    for (unsigned index = 0; index < payload.get_data_length(); index++) {
      uint8_t &stored = at(address + index), &carried = payload.get_data_ptr()[index];
      (payload.is_write() ? stored : carried) = payload.is_write() ? carried : stored;
    }
    if (is_like_riscv_vp) return;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    payload.set_dmi_allowed(true);
  }

  // Whoever goes on using the old pointer reads nonsense, and writes to no purpose. One byte's invalidation must do.
  void move_a_page() {
    if (!moves_pages || lent_.empty()) return;
    const uint64_t page = lent_.front(), byte = page * PAGE_BYTES + (one_in(2) ? 0 : PAGE_BYTES - 1);
    lent_.pop_front();
    socket->invalidate_direct_mem_ptr(byte, byte);
    std::vector<uint8_t> &old = retired_.emplace_back(pages_.at(page));
    old.swap(pages_.at(page));
    std::fill(old.begin(), old.end(), 0xdd);
  }

  void accept(Payload &payload) {
    on_request(payload);
    if (one_in(3)) after(a_while(), [this] { move_a_page(); });
    if (payload.has_mm()) payload.acquire();
  }
  void let_go(Payload &payload) {
    if (!payload.has_mm()) return;
    after(a_while(), [&payload, address = payload.get_address()] {
      EXPECT_EQ(payload.get_address(), address) << "a payload was reused while the target held it";
      payload.release();
    });
  }

  void b_transport(Payload &payload, sc_core::sc_time &delay) override {
    accept(payload);
    if (one_in(2)) wait(std::exchange(delay, sc_core::SC_ZERO_TIME) + a_while());
    serve(payload);
    delay += a_while();
    let_go(payload);
  }

  tlm::tlm_sync_enum nb_transport_fw(Payload &payload, tlm::tlm_phase &phase, sc_core::sc_time &delay) override {
    if (phase == tlm::END_RESP) {
      end_response(payload, delay);
      return one_in(2) ? tlm::TLM_COMPLETED : tlm::TLM_ACCEPTED;
    }
    accept(payload);
    const sc_core::sc_time later = delay + a_while();
    switch (random_() % (responding_ ? 3 : 5)) {
    case 0:  // the response will end the request
      respond_after(later, payload);
      return tlm::TLM_ACCEPTED;
    case 1:
      after(later, [this, &payload] {
        tlm::tlm_phase end_request = tlm::END_REQ;
        sc_core::sc_time annotation = a_while();
        respond_after(annotation + a_while(), payload);
        socket->nb_transport_bw(payload, end_request, annotation);
      });
      return tlm::TLM_ACCEPTED;
    case 2:
      respond_after(later + a_while() * 4, payload);
      phase = tlm::END_REQ;
      delay = later;
      return tlm::TLM_UPDATED;
    case 3:
      serve(payload);
      responding_ = true;
      phase = tlm::BEGIN_RESP;
      delay = later;
      return tlm::TLM_UPDATED;
    default:
      serve(payload);
      let_go(payload);
      delay = later;
      return tlm::TLM_COMPLETED;
    }
  }

  void respond_after(const sc_core::sc_time &delay, Payload &payload) {
    after(delay, [this, &payload] {
      ready_.push_back(&payload);
      respond();
    });
  }
  void respond() {
    if (responding_ || ready_.empty()) return;
    Payload &payload = *ready_.front();
    ready_.pop_front();
    serve(payload);
    responding_ = true;
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay = a_while();
    if (socket->nb_transport_bw(payload, phase, delay) != tlm::TLM_ACCEPTED) end_response(payload, delay);
  }
  void end_response(Payload &payload, const sc_core::sc_time &delay) {
    let_go(payload);
    after(delay, [this] {
      responding_ = false;
      respond();
    });
  }

  bool get_direct_mem_ptr(Payload &payload, tlm::tlm_dmi &range) override {
    EXPECT_FALSE(is_like_riscv_vp) << "a pointer was asked for with no hint";
    const uint64_t first = payload.get_address() / PAGE_BYTES * PAGE_BYTES;
    range.set_dmi_ptr(&at(first));
    range.set_start_address(first);
    range.set_end_address(first + PAGE_BYTES - 1);
    range.allow_read_write();
    lent_.push_back(first / PAGE_BYTES);
    return true;
  }
  unsigned transport_dbg(Payload & /*payload*/) override {
    ADD_FAILURE() << "a device used debug transport";
    return 0;
  }

  std::mt19937 random_;
  uint64_t bytes_;
  std::map<uint64_t, std::vector<uint8_t>> pages_;
  std::deque<std::vector<uint8_t>> retired_;
  std::deque<uint64_t> lent_;
  std::deque<Payload *> ready_;
  bool responding_ = false;
  std::multimap<sc_core::sc_time, std::function<void()>> steps_;
  sc_core::sc_event step_due_;
};

}  // namespace gpuvp::test
