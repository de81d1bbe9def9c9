// Each comment names the line that the report must give.

CASE(null_read) {
  say(nowhere[3]);  // null_read
}

CASE(null_write) {
  *nowhere = 1;  // null_write
  say("went on");
}

CASE(null_in_libc) {
  say(strlen((char *)nowhere));  // null_in_libc
}

CASE(null_copy) {
  memset(nowhere, 0, 100 + flag);  // null_copy
  say("went on");
}

CASE(null_for_host) {
  Serial.write((uint8_t *)nowhere, 4);  // null_for_host
}

CASE(null_call) {
  ((void (*)())nowhere)();  // null_call
}

CASE(null_queue) {
  xQueueSend(queue, &started_ms, 0);  // null_queue
}

CASE(aborts) {
  abort();  // aborts
}

CASE(asserts) {
  assert(flag == 1);  // asserts
}

CASE(divides) {
  say(100 / flag);  // divides
}

CASE(out_of_range) {
  say(std::vector<int>(2).at(5 + flag));  // out_of_range
}

CASE(frees_twice) {
  void *volatile block = malloc(10);
  free(block);
  free(block);  // frees_twice
}

CASE(pokes_register) {
  *(volatile uint32_t *)0x3FF48000 = 1;  // pokes_register
}

void use_3000_bytes(void *) { char text[3000]; snprintf(text, sizeof text, "%.1f", 1.5); say(text); vTaskDelete(NULL); }  // small_stack

CASE(small_stack) { spawn(use_3000_bytes, 2, "small", 2048); }
CASE(enough_stack) { spawn(use_3000_bytes, 2, "enough", 5120); }

int descend(int depth) { return flag ? 0 : descend(depth + 1) / (depth + 1 + flag); }  // recursion

CASE(recursion) { say(descend(0)); }

CASE(deadlock) {
  first = xSemaphoreCreateMutex();
  second = xSemaphoreCreateMutex();
  xSemaphoreTake(first, portMAX_DELAY);
  spawn([](void *) {
    xSemaphoreTake(second, portMAX_DELAY);
    xSemaphoreTake(first, portMAX_DELAY);  // deadlock_other
  }, 2);
  xSemaphoreTake(second, portMAX_DELAY);  // deadlock
}

CASE(never_given) {
  xSemaphoreTake(xSemaphoreCreateBinary(), portMAX_DELAY);  // never_given
}

CASE(work_is_done) {
  spawn([](void *) { ulTaskNotifyTake(pdTRUE, portMAX_DELAY); }, 2);  // work_is_done
  vTaskDelete(NULL);
}

CASE(starves) {
  xTaskCreatePinnedToCore([](void *) {
    for (;;) flag = millis() > 100000;  // starves
  }, "greedy", 2048, NULL, 1, NULL, 0);
  vTaskDelete(NULL);
}

CASE(unfed) {
  esp_task_wdt_config_t config = {1000, 1, true};
  esp_task_wdt_reconfigure(&config);
  esp_task_wdt_add(NULL);
  while (elapsed() < 2000) esp_task_wdt_reset();
  say("fed");
  delay(5000);  // unfed
}

CASE(masked) {
  noInterrupts();
  while (!flag) continue;  // masked
}

CASE(waits_in_interrupt) {
  interrupt_in(1, [](void *) { delay(1); });  // waits_in_interrupt
}

CASE(task_returns) { spawn([](void *) {}, 2); }

CASE(spins) {
  for (;;) continue;  // spins
}

CASE(sleeps) {
  delay(100000);  // sleeps
}

__attribute__((noinline, no_sanitize("coverage"))) void spin_outside_time() {
  while (!flag) continue;
}

CASE(timeless) { spin_outside_time(); }
