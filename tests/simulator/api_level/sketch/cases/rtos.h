// FreeRTOS.

void say_name(void *name) {
  say((const char *)name);
  vTaskDelete(NULL);
}

CASE(priorities) {
  spawn(say_name, 0, "low");
  spawn(say_name, 3, "high");
  say("main");
  delay(2);
}

CASE(preemption) {
  spawn([](void *) { delay(10), flag = 1, vTaskDelete(NULL); }, 2);
  while (!flag) continue;
  say(elapsed());
}

CASE(time_slices) {
  spawn([](void *) { for (;;) flag++; }, 1);
  while (elapsed() < 10) continue;
  say(flag > 1000);
}

CASE(two_cores) {
  xTaskCreatePinnedToCore([](void *) { for (;;) flag = xPortGetCoreID() + 10; }, "busy", 2048, NULL, 5, NULL, 0);
  delay(5);
  say(flag);
  say(xPortGetCoreID());
}

CASE(periodic) {
  TickType_t last = xTaskGetTickCount();
  for (int lap = 0; lap < 3; lap++) {
    delayMicroseconds(3000);
    vTaskDelayUntil(&last, 10);
    say(elapsed());
  }
}

CASE(suspension) {
  other = spawn([](void *) { for (;;) flag++, delay(1); }, 2);
  vTaskSuspend(other);
  delay(5);
  say(flag), say(eTaskGetState(other) == eSuspended);
  vTaskResume(other);
  say(flag);
  uint32_t before = esp_get_free_heap_size();
  vTaskDelete(other);
  delay(5);
  say(flag), say(esp_get_free_heap_size() - before > 2048);
}

CASE(queues) {
  queue = xQueueCreate(2, sizeof(int));
  int items[] = {1, 2, 3}, item;
  xQueueSend(queue, items, 0);
  xQueueSendToFront(queue, items + 1, 0);
  say(xQueueSend(queue, items + 2, 5)), say(elapsed());
  spawn([](void *) { int last = 3; xQueueSend(queue, &last, portMAX_DELAY), vTaskDelete(NULL); }, 2);
  xQueuePeek(queue, &item, 0), say(item);
  while (xQueueReceive(queue, &item, 5)) say(item);
  say(elapsed());
}

CASE(queue_sets) {
  QueueSetHandle_t set = xQueueCreateSet(2);
  first = xSemaphoreCreateBinary(), second = xSemaphoreCreateCounting(3, 0);
  xQueueAddToSet(first, set), xQueueAddToSet(second, set);
  xSemaphoreGive(second);
  say(xQueueSelectFromSet(set, 0) == second), say(!xQueueSelectFromSet(set, 1));
}

CASE(inheritance) {
  first = xSemaphoreCreateRecursiveMutex();
  xSemaphoreTakeRecursive(first, 0), xSemaphoreTakeRecursive(first, 0);
  spawn([](void *name) { xSemaphoreTakeRecursive(first, portMAX_DELAY), say_name(name); }, 5, "high");
  spawn(say_name, 3, "middle");
  say(uxTaskPriorityGet(NULL));
  xSemaphoreGiveRecursive(first), say("once");
  xSemaphoreGiveRecursive(first), say(uxTaskPriorityGet(NULL));
}

CASE(from_interrupts) {
  first = xSemaphoreCreateBinary();
  other = spawn([](void *) { say(ulTaskNotifyTake(pdTRUE, portMAX_DELAY)), vTaskDelete(NULL); }, 2);
  interrupt_in(7, [](void *) {
    BaseType_t woken = pdFALSE;
    vTaskNotifyGiveFromISR(other, &woken), vTaskNotifyGiveFromISR(other, &woken);
    xSemaphoreGiveFromISR(first, NULL);
    flag = woken + xPortInIsrContext();
    portYIELD_FROM_ISR(woken);
  });
  xSemaphoreTake(first, portMAX_DELAY);
  say(elapsed()), say(flag);
}

CASE(notification_bits) {
  uint32_t value;
  xTaskNotify(xTaskGetCurrentTaskHandle(), 5, eSetBits);
  say(xTaskNotify(xTaskGetCurrentTaskHandle(), 9, eSetValueWithoutOverwrite));
  say(xTaskNotifyWait(0, 1, &value, 0)), say(value);
  say(xTaskNotifyWait(0, 0, &value, 3)), say(value), say(elapsed());
}

CASE(event_groups) {
  group = xEventGroupCreate();
  auto waiter = [](void *name) { xEventGroupWaitBits(group, 3, pdTRUE, pdTRUE, portMAX_DELAY), say_name(name); };
  spawn(waiter, 2, "a"), spawn(waiter, 2, "b");
  say(xEventGroupSetBits(group, 5));
  say(xEventGroupSetBits(group, 2));
  spawn([](void *) { delay(4), xEventGroupSync(group, 1, 3, 100), vTaskDelete(NULL); }, 2);
  say(xEventGroupSync(group, 2, 3, 100)), say(elapsed());
}

CASE(timers) {
  auto tell = [](TimerHandle_t timer) { say(pcTimerGetName(timer)), say(elapsed()); };
  TimerHandle_t repeating = xTimerCreate("r", 10, pdTRUE, NULL, tell);
  xTimerStart(repeating, 0), xTimerStart(xTimerCreate("o", 15, pdFALSE, NULL, tell), 0);
  delay(25);
  xTimerStop(repeating, 0);
}

CASE(critical_section) {
  static portMUX_TYPE mux = portMUX_INITIALIZER_UNLOCKED;
  interrupt_in(1, [](void *) { flag = elapsed(); });
  portENTER_CRITICAL(&mux);
  delayMicroseconds(5000);
  portEXIT_CRITICAL(&mux);
  while (!flag) continue;
  say(flag);
}

void without_argument() { say_name((void *)"cast"); }

CASE(cast_task) { spawn((TaskFunction_t)without_argument, 2); }
