// The way from a program into the firmware and back: system calls, faults and interrupts.
#pragma once

// Takes this thread's signals, lets others have their turn, and resumes its program.
_Noreturn void return_to_program(void);
