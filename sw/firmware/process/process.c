#include "sw/firmware/process/process.h"

#include <linux/fcntl.h>

#include "sw/firmware/files/console.h"
#include "sw/firmware/files/hosted.h"
#include "sw/firmware/files/storage.h"
#include "sw/firmware/machine/simulator.h"
#include "sw/firmware/memory/heap.h"
#include "sw/firmware/memory/paging.h"
#include "sw/firmware/process/futex.h"
#include "sw/firmware/process/loader.h"
#include "sw/firmware/process/trap.h"

enum { USUAL_PERMISSION_MASK = 022 };

static uint32_t living_count;
static int run_status;

static bool open_console(struct process *process, bool shared) {
  for (unsigned stream = SEMIHOSTING_STDIN; stream <= SEMIHOSTING_STDERR; stream++) {
    struct file *file = file_create(stream == SEMIHOSTING_STDIN ? O_RDONLY : O_WRONLY);
    if (!file || console_open(file, stream, shared) < 0) return false;
    descriptor_add(&process->descriptors, file, stream);
  }
  return true;
}

// Returns what is wrong, or NULL.
static const char *start(const struct boot_block *block, const struct boot_program *program) {
  struct process *process = heap_take(sizeof *process);
  struct file *image = file_create(O_RDONLY);
  struct thread *thread = process ? process_add_thread(process) : NULL;
  if (!image || !thread || space_init(&process->space) < 0 || !open_console(process, block->program_count > 1)) {
    return LOADER_OUT_OF_MEMORY;
  }
  struct arguments arguments = {(const char *)block + program->argument_offset, program->argument_bytes,
                                program->argument_count};
  process->id = thread->id;
  process->space.program = living_count;
  process->name = arguments.text;
  process->permission_mask = USUAL_PERMISSION_MASK;

  hosted_adopt(image, program->handle);
  const char *problem = load_program(process, image, &arguments, &thread->frame.registers);
  file_release(image);
  if (problem) return problem;
  living_count++;
  thread_start(thread);
  return NULL;
}

void processes_start(const struct boot_block *block) {
  const struct boot_program *programs = (const struct boot_program *)((const char *)block + block->program_offset);
  for (uint32_t i = 0; i < block->program_count; i++) {
    const char *problem = start(block, &programs[i]);
    if (!problem) continue;
    report("cannot run %s: %s", (const char *)block + programs[i].argument_offset, problem);
    refuse_run();
  }
  if (!living_count) {
    report("the firmware was given no program to run");
    refuse_run();
  }
}

struct thread *process_add_thread(struct process *process) {
  struct thread *thread = thread_create(return_to_program);
  if (!thread) return NULL;
  thread->process = process;
  thread->sibling = process->threads;
  process->threads = thread;
  return thread;
}

struct thread *process_find_thread(const struct process *process, uint64_t id) {
  struct thread *thread = process->threads;
  while (thread && thread->id != id) thread = thread->sibling;
  return thread;
}

static void finish(struct process *process, int status) {
  descriptors_close_all(&process->descriptors);
  if (space_write_back(&process->space, 0, SPACE_END) < 0 || process->lost_changes) {
    report("%s: its changes to a mapped file could not be written", process->name);
    if (!status) status = STATUS_PLATFORM_ERROR;
  }
  SEMIHOST(END_PROGRAM, process->space.program, (uint64_t)status);
  if (!run_status) run_status = status;
  // Nobody would get the memory of the last process, so freeing it would only cost time.
  if (--living_count == 0) {
    storage_stop();
    end_run(run_status);
  }
  if (process->directory) file_release(process->directory);
  space_destroy(&process->space);
  heap_give(process, sizeof *process);
}

void process_end_thread(int status) {
  struct thread *thread = this_thread();
  struct process *process = thread->process;
  const uint32_t zero = 0;
  if (!process->ending && thread->clear_id_address &&
      user_write(&process->space, thread->clear_id_address, &zero, sizeof zero) == 0) {
    futex_wake(thread->clear_id_address, 1, FUTEX_ANY_BITS);
  }

  struct thread **link = &process->threads;
  while (*link != thread) link = &(*link)->sibling;
  *link = thread->sibling;
  process->ended_threads_busy_ns += thread_busy_ns(thread);
  if (!process->threads) finish(process, process->ending ? process->status : status);
  thread_end();
}

void process_end(int status) {
  struct process *process = this_process();
  if (!process->ending) {
    process->ending = true;
    process->status = status;
    for (struct thread *thread = process->threads; thread; thread = thread->sibling) thread_interrupt(thread);
  }
  process_end_thread(status);
}

uint64_t process_busy_ns(const struct process *process) {
  uint64_t total = process->ended_threads_busy_ns;
  for (const struct thread *thread = process->threads; thread; thread = thread->sibling)
    total += thread_busy_ns(thread);
  return total;
}

void process_random_bytes(struct process *process, void *buffer, size_t bytes) {
  // Knuth's linear congruential generator for MMIX, of which the top byte is the good one.
  for (size_t i = 0; i < bytes; i++) {
    process->random_state = process->random_state * 6364136223846793005 + 1442695040888963407;
    ((uint8_t *)buffer)[i] = (uint8_t)(process->random_state >> 56);
  }
}
