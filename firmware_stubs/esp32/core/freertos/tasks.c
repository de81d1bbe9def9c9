// Tasks and their notifications.
#include <stdlib.h>
#include <string.h>

#include "sim/kernel.h"

// Stacks lie above the heap, each with room below it for the C library and for interrupts.
#define STACK_SLOT_BYTES 0x60000
#define CONTROL_BLOCK_BYTES 352

static TaskHandle_t named_by(TaskHandle_t task) {
  if (task && !task->exists) sim_crash("The program used the handle of a task that was deleted.");
  return task ? task : sim.current;
}

static TaskHandle_t required(TaskHandle_t task) {
  if (!task) sim_crash("The task's handle is a null pointer. Was the task created before this?");
  return named_by(task);
}

static TaskHandle_t free_place(void) {
  for (TaskHandle_t task = sim_tasks.all; task < sim_tasks.all + MOST_TASKS; task++) {
    if (!task->exists && task != sim.current) return task;
  }
  sim_not_simulated("A program with more than 100 tasks");
}

TaskHandle_t sim_new_task(TaskFunction_t code, const char *name, uint32_t stack_bytes, void *argument,
                          UBaseType_t priority, BaseType_t core) {
  if (core != tskNO_AFFINITY && (uint32_t)core >= sim.cores) sim_crash("This chip has no core %d.", core);
  if (priority >= configMAX_PRIORITIES) sim_crash("A task's priority is at most 24, not %u.", priority);
  if (!code) sim_crash("The task's function is a null pointer.");
  void *heap_share = stack_bytes < sim.heap_bytes ? pvPortMalloc(stack_bytes + CONTROL_BLOCK_BYTES) : NULL;
  if (!heap_share) return NULL;
  TaskHandle_t task = free_place();
  uint32_t place = task - sim_tasks.all;
  if (place == sim_tasks.count) sim_tasks.count++;
  uintptr_t stack_top = STACKS_START + (place + 1) * STACK_SLOT_BYTES;
  *task = (struct SimTask){
      .exists = true,
      .code = code,
      .argument = argument,
      .base_priority = priority,
      .priority = priority,
      .affinity = core == tskNO_AFFINITY ? NO_CORE : core,
      .core = core == tskNO_AFFINITY ? 0 : core,
      .order = ++sim.order,
      .stack_bytes = stack_bytes,
      .stack_top = stack_top,
      .stack_mark = stack_top + 1,
      .heap_share = heap_share,
      .stack_pointer = stack_top,
  };
  strlcpy(task->name, name ? name : "", sizeof task->name);
  host_add_task(task, task->name);
  return task;
}

BaseType_t xTaskCreatePinnedToCore(TaskFunction_t code, const char *name, uint32_t stack_bytes, void *argument,
                                   UBaseType_t priority, TaskHandle_t *created, BaseType_t core) {
  TaskHandle_t task = sim_new_task(code, name, stack_bytes, argument, priority, core);
  if (!task) return errCOULD_NOT_ALLOCATE_REQUIRED_MEMORY;
  if (created) *created = task;
  sim_attend();
  return pdPASS;
}

BaseType_t xTaskCreate(TaskFunction_t code, const char *name, uint32_t stack_bytes, void *argument,
                       UBaseType_t priority, TaskHandle_t *created) {
  return xTaskCreatePinnedToCore(code, name, stack_bytes, argument, priority, created, tskNO_AFFINITY);
}

BaseType_t xTaskCreateUniversal(TaskFunction_t code, const char *name, uint32_t stack_bytes, void *argument,
                                UBaseType_t priority, TaskHandle_t *created, BaseType_t core) {
  core = (uint32_t)core < sim.cores ? core : tskNO_AFFINITY;
  return xTaskCreatePinnedToCore(code, name, stack_bytes, argument, priority, created, core);
}

TaskHandle_t xTaskCreateStaticPinnedToCore(TaskFunction_t code, const char *name, uint32_t stack_bytes,
                                           void *argument, UBaseType_t priority, StackType_t *stack,
                                           StaticTask_t *buffer, BaseType_t core) {
  if (!stack || !buffer) sim_crash("The task's stack or buffer is a null pointer.");
  TaskHandle_t task = sim_new_task(code, name, 0, argument, priority, core);
  if (task) task->stack_bytes = stack_bytes;
  sim_attend();
  return task;
}

void vTaskDelete(TaskHandle_t task) {
  task = named_by(task);
  task->exists = false;
  task->is_suspended = true;
  free(task->heap_share);
  host_end_task(task);
  sim_attend();
}

void vTaskDelay(TickType_t ticks) {
  if (ticks) sim_sleep_until(sim_deadline(ticks));
  else vPortYield();
}

BaseType_t xTaskDelayUntil(TickType_t *last_wake, TickType_t period) {
  if (!period) sim_crash("The period of vTaskDelayUntil must be at least one tick.");
  TickType_t passed = xTaskGetTickCount() - *last_wake;
  *last_wake += period;
  vTaskDelay(passed < period ? period - passed : 0);
  return passed < period;
}

BaseType_t xTaskAbortDelay(TaskHandle_t task) {
  if (!required(task)->is_blocked) return pdFAIL;
  task->was_aborted = true;
  sim_wake_task(task);
  sim_attend();
  return pdPASS;
}

TickType_t xTaskGetTickCount(void) { return sim_clock(0, TICK_NS); }

void vTaskSuspend(TaskHandle_t task) {
  task = named_by(task);
  task->is_suspended = true;
  // Once resumed, a delay is over, and any other wait looks at its object again.
  if (task->is_blocked) {
    task->was_aborted = !task->awaited;
    sim_wake_task(task);
  }
  sim_attend();
}

BaseType_t xTaskResumeFromISR(TaskHandle_t task) {
  if (!required(task)->is_suspended) return pdFALSE;
  task->is_suspended = false;
  task->order = ++sim.order;
  return sim_wake_task(task);
}

void vTaskResume(TaskHandle_t task) {
  xTaskResumeFromISR(task);
  sim_attend();
}

void vTaskSuspendAll(void) { sim.suspend_depth++; }

BaseType_t xTaskResumeAll(void) {
  if (!sim.suspend_depth) sim_crash("xTaskResumeAll was called without vTaskSuspendAll.");
  uint32_t before = sim.disturbances;
  sim.suspend_depth--;
  sim_attend();
  return sim.disturbances != before;
}

BaseType_t xTaskGetSchedulerState(void) { return sim.suspend_depth ? taskSCHEDULER_SUSPENDED : taskSCHEDULER_RUNNING; }
UBaseType_t uxTaskPriorityGet(TaskHandle_t task) { return named_by(task)->priority; }

void vTaskPrioritySet(TaskHandle_t task, UBaseType_t priority) {
  if (priority >= configMAX_PRIORITIES) sim_crash("A task's priority is at most 24, not %u.", priority);
  if (named_by(task)->base_priority != priority) sim_disturb();
  named_by(task)->base_priority = priority;
  sim_attend();
}

eTaskState eTaskGetState(TaskHandle_t task) {
  if (task && !task->exists) return eDeleted;
  if (required(task)->is_suspended) return eSuspended;
  if (task->is_blocked) return eBlocked;
  return task == sim.on_core[0] || task == sim.on_core[1] ? eRunning : eReady;
}

TaskHandle_t xTaskGetCurrentTaskHandle(void) { return sim.current; }
char *pcTaskGetName(TaskHandle_t task) { return named_by(task)->name; }

TaskHandle_t xTaskGetHandle(const char *name) {
  EACH_TASK(task) {
    if (!strcmp(task->name, name)) return task;
  }
  return NULL;
}

BaseType_t xTaskGetAffinity(TaskHandle_t task) {
  task = named_by(task);
  return task->affinity == NO_CORE ? tskNO_AFFINITY : task->affinity;
}

UBaseType_t uxTaskGetNumberOfTasks(void) {
  UBaseType_t count = sim.cores;  // The idle tasks.
  EACH_TASK(task) count++;
  return count;
}

UBaseType_t uxTaskGetStackHighWaterMark(TaskHandle_t task) {
  task = named_by(task);
  int left = task->stack_bytes - CONTEXT_BYTES - (task->stack_top - task->stack_mark);
  return left > 0 ? left & ~3 : 0;
}

// Notifications

BaseType_t xTaskNotifyAndQueryFromISR(TaskHandle_t task, uint32_t value, eNotifyAction action, uint32_t *before,
                                      BaseType_t *woken) {
  required(task);
  if (before) *before = task->notification;
  if (action == eSetValueWithoutOverwrite && task->is_notified) return pdFAIL;
  if (action == eSetBits) task->notification |= value;
  else if (action == eIncrement) task->notification++;
  else if (action != eNoAction) task->notification = value;
  task->is_notified = true;
  sim_disturb();
  if (sim_wake(&task->notification) && woken) *woken = pdTRUE;
  sim_attend();
  return pdPASS;
}

BaseType_t xTaskNotifyWait(uint32_t clear_on_entry, uint32_t clear_on_exit, uint32_t *value, TickType_t ticks) {
  TaskHandle_t task = sim.current;
  uint64_t until_ns = sim_deadline(ticks);
  if (!task->is_notified) task->notification &= ~clear_on_entry;
  while (!task->is_notified && sim_block(&task->notification, "a notification", until_ns)) continue;
  if (value) *value = task->notification;
  if (!task->is_notified) return pdFALSE;
  sim_disturb();
  task->notification &= ~clear_on_exit;
  task->is_notified = false;
  return pdTRUE;
}

uint32_t ulTaskNotifyTake(BaseType_t clear, TickType_t ticks) {
  TaskHandle_t task = sim.current;
  uint64_t until_ns = sim_deadline(ticks);
  if (!task->notification) task->is_notified = false;
  while (!task->notification && !task->is_notified && sim_block(&task->notification, "a notification", until_ns)) continue;
  uint32_t count = task->notification;
  if (count || task->is_notified) sim_disturb();
  if (count) task->notification = clear ? 0 : count - 1;
  task->is_notified = false;
  return count;
}

BaseType_t xTaskNotifyStateClear(TaskHandle_t task) {
  task = named_by(task);
  bool was_notified = task->is_notified;
  if (was_notified) sim_disturb();
  task->is_notified = false;
  return was_notified;
}

uint32_t ulTaskNotifyValueClear(TaskHandle_t task, uint32_t bits) {
  task = named_by(task);
  uint32_t before = task->notification;
  if (before & bits) sim_disturb();
  task->notification &= ~bits;
  return before;
}
