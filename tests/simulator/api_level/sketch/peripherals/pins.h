#include <WiFi.h>
#include <soc/gpio_struct.h>

CASE(pulls) {
  for (int mode : {INPUT_PULLUP, INPUT_PULLDOWN}) {
    pinMode(4, mode);
    say(digitalRead(4));
  }
  pinMode(16, INPUT_PULLUP);
  pinMode(17, OUTPUT_OPEN_DRAIN);
  say(digitalRead(16));
  digitalWrite(17, HIGH);
  say(digitalRead(16));
}

CASE(registers) {
  pinMode(16, INPUT_PULLDOWN);
  volatile uint32_t *inputs = portInputRegister(0);
  GPIO.enable_w1ts = BIT(17);
  GPIO.out_w1ts = BIT(17);
  say(GPIO.in >> 16 & 1, *inputs >> 16 & 1);
  digitalWrite(17, HIGH);
  REG_WRITE(GPIO_OUT_W1TC_REG, BIT(17));
  say(digitalRead(16), *inputs >> 16 & 1);
  digitalWrite(17, HIGH);
  say(digitalRead(16));
}

CASE(edges) {
  pinMode(17, OUTPUT);
  pinMode(16, INPUT);
  for (int mode : {RISING, FALLING, CHANGE}) {
    count = 0;
    attachInterrupt(digitalPinToInterrupt(16), addOne, mode);
    for (int step = 0; step < 6; step++) {
      digitalWrite(17, step % 2 == 0);
      delayMicroseconds(20);
    }
    say(count);
  }
  attachInterrupt(16, [] { if (addOne(), count == 10) detachInterrupt(16); }, ONLOW);
  delay(1);
  say(count);
}

CASE(idf_pins) {
  gpio_config_t input = {BIT64(16), GPIO_MODE_INPUT, GPIO_PULLUP_DISABLE, GPIO_PULLDOWN_ENABLE, GPIO_INTR_POSEDGE};
  gpio_config(&input);
  gpio_install_isr_service(0);
  gpio_isr_handler_add(GPIO_NUM_16, [](void *amount) { count = (int)amount; }, (void *)7);
  gpio_set_direction(GPIO_NUM_17, GPIO_MODE_OUTPUT);
  gpio_set_level(GPIO_NUM_17, 1);
  delay(1);
  say(count, gpio_get_level(GPIO_NUM_16), gpio_get_level(GPIO_NUM_17), gpio_set_level(GPIO_NUM_34, 1) != ESP_OK);
}

CASE(analog) {
  dacWrite(25, 51);
  say(analogRead(34), analogReadMilliVolts(34));
  analogReadResolution(10);
  say(analogRead(34));
  analogSetAttenuation(ADC_0db);
  say(analogRead(34));
  dacWrite(25, 255);
  say(analogRead(34));
}

CASE(adc2) { say(analogRead(4)); }
CASE(wifi_on) { WiFi.mode(WIFI_STA); }
CASE(touch) { say(touchRead(T0), count); }
CASE(await_touch) { touchAttachInterrupt(T0, addOne, 40); }

CASE(pulse) {
  ledcAttach(17, 100, 10);
  ledcWrite(17, 256);
  say(pulseIn(16, HIGH), pulseIn(16, LOW), pulseIn(4, HIGH, 1000));
}

CASE(pwm_by_pin) {
  ledcAttach(4, 2000, 8);
  ledcWrite(4, 64);
}

CASE(analog_write) { analogWrite(4, 128); }
CASE(fade) { ledcFadeWithInterrupt(4, 0, 192, 50, addOne); }

CASE(melody) {
  tone(4, 440, 200);
  tone(4, 880, 200);
}

CASE(repeated_writes) {
  for (int duty : {0, 64, 64, 64}) {
    pinMode(4, INPUT);
    analogWrite(4, duty);
    analogWrite(4, duty);
  }
}

CASE(repeated_tones) {
  for (int lap = 0; lap < 2; lap++) {
    noTone(4);
    tone(4, 500);
    tone(4, 500);
  }
}

CASE(rgb) { rgbLedWrite(26, 255, 128, 0); }

CASE(rmt) {
  rmt_data_t sent[] = {{100, 1, 200, 0}, {300, 1, 50, 0}}, seen[4];
  size_t seen_count = RMT_SYMBOLS_OF(seen);
  rmtInit(17, RMT_TX_MODE, RMT_MEM_NUM_BLOCKS_1, 1000000);
  delay(1);
  rmtInit(16, RMT_RX_MODE, RMT_MEM_NUM_BLOCKS_1, 1000000);
  rmtReadAsync(16, seen, &seen_count);
  rmtWrite(17, sent, 2, RMT_WAIT_FOR_EVER);
  while (!rmtReceiveCompleted(16)) delay(1);
  say(seen_count, +seen[0].duration0, +seen[0].duration1, +seen[1].duration0, +seen[1].duration1);
}

CASE(input_only) {
  pinMode(35, OUTPUT);
  digitalWrite(35, HIGH);
  say(digitalRead(35));
}

CASE(no_pull) {
  pinMode(35, INPUT_PULLUP);
  say(digitalRead(35));
}

CASE(no_mode) {
  for (int level : {HIGH, LOW, HIGH}) digitalWrite(4, level);
  say(digitalRead(4));
}

CASE(no_such_pin) { say((pinMode(24, OUTPUT), digitalRead(24))); }
CASE(no_adc) { say(analogRead(5)); }
CASE(too_fine) { say(ledcAttach(4, 100000, 12)); }
CASE(write_to_pwm) { say((analogWrite(4, 255), digitalWrite(4, LOW), digitalRead(4))); }
CASE(flash_pin) { pinMode(6, OUTPUT); }
CASE(output_pointer) { *portOutputRegister(0) = 1; }
