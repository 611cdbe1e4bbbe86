// The clock, its alarm, and devices' interrupts. Core 0 takes them all.
#pragma once

#include <stdint.h>

// Since reset.
uint64_t time_ns(void);
// There is one alarm. NEVER turns it off, which leaves an idle machine with no event to come.
void alarm_set(uint64_t deadline_ns);

// The handler runs with the firmware's lock held, and must not wait.
void interrupt_connect(uint32_t line, void (*handler)(void));
void interrupts_serve_devices(void);
