#include <Ticker.h>

CASE(timer_v3) {
  hw_timer_t *timer = timerBegin(1000000);
  timerAttachInterrupt(timer, addOne);
  timerAlarm(timer, 1000, true, 0);
  delayMicroseconds(10500);
  timerStop(timer);
  delay(5);
  say(count, timerRead(timer) / 100);
}

CASE(slow_timer) { say(timerBegin(1000) != nullptr); }

CASE(tickers) {
  Ticker often, once;
  often.attach_ms(10, addOne);
  once.once<int>(0.035, [](int more) { count = count + more; }, 100);
  delay(55);
  say(count, often.active(), once.active());
  often.detach();
  delay(50);
  say(count);
}

RTC_DATA_ATTR int sleeps;

CASE(woken) { say(sleeps, esp_sleep_get_wakeup_cause(), esp_sleep_get_ext1_wakeup_status()); }

CASE(deep_for_a_minute) {
  sleeps++;
  for (int pin : {2, 4}) {
    pinMode(pin, OUTPUT);
    digitalWrite(pin, HIGH);
  }
  gpio_hold_en(GPIO_NUM_4);
  ESP.deepSleep(60000000);
}

CASE(deep_until_pin) {
  sleeps++;
  pinMode(33, INPUT_PULLUP);
  esp_sleep_enable_ext0_wakeup(GPIO_NUM_33, LOW);
  esp_sleep_enable_ext1_wakeup(BIT64(32) | BIT64(4), ESP_EXT1_WAKEUP_ANY_HIGH);
  esp_deep_sleep_start();
}

CASE(light) {
  unsigned long before = micros();
  esp_sleep_enable_timer_wakeup(2000000);
  esp_light_sleep_start();
  say((micros() - before) / 1000, esp_sleep_get_wakeup_cause());
}

CASE(no_rtc_pin) { say(esp_sleep_enable_ext0_wakeup(GPIO_NUM_5, LOW) == ESP_OK); }

CASE(deep_until_touch) {
  touchSleepWakeUpEnable(T8, 40);
  esp_deep_sleep_start();
}

CASE(light_until_pin) {
  pinMode(33, INPUT_PULLUP);
  gpio_wakeup_enable(GPIO_NUM_33, GPIO_INTR_LOW_LEVEL);
  esp_sleep_enable_gpio_wakeup();
  esp_light_sleep_start();
}

CASE(cause) { say(esp_sleep_get_wakeup_cause()); }

CASE(mcpwm) {
  mcpwm_config_t config = {50, 7.5, 0, MCPWM_DUTY_MODE_0, MCPWM_UP_COUNTER};
  pinMode(19, INPUT);
  mcpwm_gpio_init(MCPWM_UNIT_0, MCPWM0A, 23);
  mcpwm_init(MCPWM_UNIT_0, MCPWM_TIMER_0, &config);
  say(pulseIn(19, HIGH));
}
