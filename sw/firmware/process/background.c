#include "sw/firmware/process/background.h"

#include "sw/firmware/process/thread.h"

static struct thread_queue idle_threads;

static void serve(void) {
  for (struct thread *thread = this_thread();; thread_wait(&idle_threads, NEVER, WAIT_FOR_WORK)) {
    thread->job(thread->job_argument);
  }
}

bool background_run(void (*function)(void *argument), void *argument) {
  struct thread *thread = idle_threads.first ? idle_threads.first : thread_create(serve);
  if (!thread) return false;
  thread->job = function;
  thread->job_argument = argument;
  if (thread->state == THREAD_NEW) {
    thread_start(thread);
  } else {
    thread_wake(thread, WAKE_EVENT);
  }
  return true;
}
