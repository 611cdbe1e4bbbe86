#include "platform/bus/dma_port.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gpuvp {

void DmaPort::send(const Access &access, const sc_core::sc_time &delay) {
  if (std::exchange(dmi_hinted_, false)) ask_for_pointer(hinted_access_);
  // A direct access must not overtake one that is on its way.
  if (is_idle() && copy_directly(access, delay)) return;

  unanswered_++;
  Payload &payload = take_payload(access);
  if (options_.non_blocking) {
    begin_request(payload, sc_core::sc_time_stamp() + delay);
    return;
  }
  sc_core::sc_time annotation = delay;
  (*socket)->b_transport(payload, annotation);
  finish(payload, sc_core::sc_time_stamp() + annotation);
}

bool DmaPort::copy_directly(const Access &access, const sc_core::sc_time &delay) {
  const auto grant = std::find_if(grants_.begin(), grants_.end(), [&](const tlm::tlm_dmi &range) {
    return (access.is_write ? range.is_write_allowed() : range.is_read_allowed()) &&
           access.address >= range.get_start_address() && access.address <= range.get_end_address() &&
           access.bytes - 1 <= range.get_end_address() - access.address;
  });
  if (grant == grants_.end()) return false;
  uint8_t *from = grant->get_dmi_ptr() + (access.address - grant->get_start_address()), *to = access.data;
  if (access.is_write) std::swap(from, to);
  std::memmove(to, from, access.bytes);
  const sc_core::sc_time latency = access.is_write ? grant->get_write_latency() : grant->get_read_latency();
  done_(access, false, sc_core::sc_time_stamp() + delay + latency);
  return true;
}

void DmaPort::ask_for_pointer(const Access &access) {
  Payload &payload = take_payload(access);
  tlm::tlm_dmi grant;
  const bool granted = (*socket)->get_direct_mem_ptr(payload, grant);
  payload.release();
  const auto is_same = [&](const tlm::tlm_dmi &held) {
    return held.get_start_address() == grant.get_start_address() && held.get_end_address() == grant.get_end_address() &&
           held.get_granted_access() == grant.get_granted_access();
  };
  if (granted && std::none_of(grants_.begin(), grants_.end(), is_same)) grants_.push_back(grant);
}

void DmaPort::invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) {
  const auto overlaps = [&](const tlm::tlm_dmi &grant) {
    return grant.get_start_address() <= last && first <= grant.get_end_address();
  };
  grants_.erase(std::remove_if(grants_.begin(), grants_.end(), overlaps), grants_.end());
}

void DmaPort::begin_request(Payload &payload, const sc_core::sc_time &time) {
  while (open_request_) sc_core::wait(request_ended_);
  const sc_core::sc_time &now = sc_core::sc_time_stamp();
  channel_free_at_ = std::max({channel_free_at_, time, now});
  sc_core::sc_time delay = channel_free_at_ - now;
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  open_request_ = &payload;
  const tlm::tlm_sync_enum status = (*socket)->nb_transport_fw(payload, phase, delay);
  if (status == tlm::TLM_ACCEPTED) return;
  if (status == tlm::TLM_UPDATED && phase != tlm::END_REQ && phase != tlm::BEGIN_RESP) return;  // an ignorable phase

  open_request_ = nullptr;
  const sc_core::sc_time answered = now + delay;
  // A target that completes at once has said when its data is ready, not that it is busy until then.
  if (status == tlm::TLM_UPDATED) {
    channel_free_at_ = answered;
    if (phase == tlm::END_REQ) return;
    phase = tlm::END_RESP;
    (*socket)->nb_transport_fw(payload, phase, delay);
  }
  finish(payload, answered);
}

tlm::tlm_sync_enum DmaPort::nb_transport_bw(tlm::tlm_generic_payload &payload, tlm::tlm_phase &phase,
                                            sc_core::sc_time &delay) {
  const bool responds = phase == tlm::BEGIN_RESP;
  const sc_core::sc_time time = sc_core::sc_time_stamp() + delay;
  if (&payload == open_request_ && (responds || phase == tlm::END_REQ)) {
    open_request_ = nullptr;
    channel_free_at_ = time;
    request_ended_.notify(sc_core::SC_ZERO_TIME);
  }
  if (!responds) return tlm::TLM_ACCEPTED;
  finish(static_cast<Payload &>(payload), time);
  phase = tlm::END_RESP;
  return tlm::TLM_UPDATED;
}

void DmaPort::finish(Payload &payload, const sc_core::sc_time &time) {
  const Access access = payload.access;
  const bool incomplete = payload.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE;
  const bool failed = !payload.is_response_ok() && !(incomplete && options_.accept_incomplete);
  if (failed && incomplete && !std::exchange(warned_, true)) {
    SC_REPORT_WARNING("gpuvp/bus",
                      "a DMA came back as TLM_INCOMPLETE_RESPONSE, which counts as a failure; if your targets leave a "
                      "good access so, set gpu.link.accept_incomplete and nvme.accept_incomplete");
  }
  if (options_.use_dmi && payload.is_dmi_allowed()) {
    dmi_hinted_ = true;
    hinted_access_ = access;
  }
  payload.release();
  unanswered_--;
  done_(access, failed, time);
}

DmaPort::Payload &DmaPort::take_payload(const Access &access) {
  if (free_payloads_.empty()) {
    free_payloads_.push_back(&payloads_.emplace_back());
    free_payloads_.back()->set_mm(this);
  }
  Payload &payload = *free_payloads_.back();
  free_payloads_.pop_back();
  payload.acquire();
  payload.access = access;
  payload.set_command(access.is_write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
  payload.set_address(access.address);
  payload.set_data_ptr(access.data);
  payload.set_data_length(access.bytes);
  payload.set_streaming_width(access.bytes);
  payload.set_dmi_allowed(false);
  payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  return payload;
}

void DmaPort::free(tlm::tlm_generic_payload *payload) {
  payload->reset();
  free_payloads_.push_back(static_cast<Payload *>(payload));
}

}  // namespace gpuvp
