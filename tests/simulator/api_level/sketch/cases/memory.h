// Faults of memory. Each comment names the line that the report must give. Where a case is modelled on a public
// bug report, that is named above it.

#define APART __attribute__((noinline))

// Through a volatile pointer, so that the compiler cannot tell how large the buffer is.
APART void put_at(char *volatile buffer, int place) { buffer[place] = 0; }

// jgromes/LoRaLib 30
CASE(ends_packet_too_late) {
  char *packet = new char[16 + flag];
  put_at(packet, 16);
  delete[] packet;  // ends_packet_too_late
}

// espressif/arduino-esp32 2777
CASE(grows_overrun_block) {
  char *volatile text = (char *)malloc(21);
  put_at(text, 21);
  text = (char *)realloc(text, 40);  // grows_overrun_block
}

// espressif/arduino-esp32 5167
CASE(writes_before_block) {
  char *volatile pixels = (char *)malloc(30);
  put_at(pixels, -1);
  free(pixels);  // writes_before_block
}

CASE(overruns_kept_block) {
  put_at((char *)malloc(5), 5);
  delay(20);  // overruns_kept_block
}

// closedcube/ClosedCube_HDC1080_Arduino 20
CASE(formats_serial_number) {
  char number[12];
  sprintf(number, "%02X-%04X-%04X", 0x239 + flag, 0x461A, 0xFA80);  // formats_serial_number
  say(number);
}

// espressif/arduino-esp32 3213
APART void show_reading(float celsius) { char text[6]; dtostrf(celsius, 4, 2, text); started_ms = strlen(text); }  // converts_float

CASE(converts_float) { show_reading(-127 + flag); }

// espressif/arduino-esp32 3417
CASE(assigns_sixth_of_five) {
  static struct { String names[5]; uint32_t counts[4] = {0x30000, 0x30000, 0x30000, 0x30000}; } table;
  String *volatile names = table.names;
  names[5].~String();  // assigns_sixth_of_five
}

// wollewald/EEPROM_SPI_WE 1
CASE(loads_bytes_over_string) {
  String *volatile text = new String;
  memset((void *)text, 0x24, sizeof(String));
  delete text;  // loads_bytes_over_string
}

// espressif/arduino-esp32 604
CASE(appends_null) {
  char text[50] = "";
  strcat(text, (char *)nowhere);  // appends_null
}

// espressif/arduino-esp32 6914
CASE(gives_anothers_mutex) {
  xSemaphoreTake(first = xSemaphoreCreateMutex(), 0);
  spawn([](void *) { xSemaphoreGive(first); }, 2);  // gives_anothers_mutex
}

portMUX_TYPE lock = portMUX_INITIALIZER_UNLOCKED;

// cnlohr/esp32s2-cookbook 17
CASE(prints_in_critical_section) {
  portENTER_CRITICAL(&lock);
  printf("%d\n", flag);  // prints_in_critical_section
}

// espressif/arduino-esp32 3161
CASE(floods_serial_in_interrupt) {
  interrupt_in(1, [](void *) { for (int lap = 0; lap < 40; lap++) Serial.println("bounce"); });  // floods_serial_in_interrupt
}

// junkfix/esp32-ds18b20 17
CASE(prints_float_in_small_task) {
  spawn([](void *) { Serial.printf("%.1f", 20.5 + flag); vTaskDelete(NULL); }, 2, "sensor", 1536);  // prints_float_in_small_task
}

CASE(awaits_queue_in_critical_section) {
  queue = xQueueCreate(1, 4);
  portENTER_CRITICAL(&lock);
  xQueueReceive(queue, &started_ms, 10);  // awaits_queue_in_critical_section
}

CASE(ends_line_too_late) {
  char line[20];
  size_t length = 0;
  while (length < sizeof line + flag) line[length++] = 'a' + flag;
  line[length] = 0;  // ends_line_too_late
  say(line);
}

int samples[10];

CASE(overruns_global) {
  samples[10 + flag] = 1;  // overruns_global
}

CASE(copies_too_much) {
  uint8_t address[6];
  memcpy(address, samples, 8 + flag);  // copies_too_much
  Serial.write(address, 6);
}

CASE(prints_dead_string) {
  const char *volatile topic = (String("a topic that is too long to lie in the object/") + flag).c_str();
  Serial.print(topic);  // prints_dead_string
}

struct Shape {
  virtual int sides() { return 3; }
};

CASE(calls_deleted_object) {
  Shape *volatile shape = new Shape;
  free(shape);
  say(shape->sides());  // calls_deleted_object
}

CASE(writes_to_freed_block) {
  char *volatile block = (char *)malloc(300);
  free(block);
  put_at(block, 200);
  delay(20);  // writes_to_freed_block
}

const int TABLE[] = {1, 2, 3};

CASE(writes_to_constant) {
  int *volatile entry = (int *)TABLE;
  *entry = 4;  // writes_to_constant
}

CASE(host_writes_to_constant) {
  esp_fill_random((void *)TABLE, 4);  // host_writes_to_constant
}

APART int nest(int depth) { int below = depth ? nest(depth - 1) : flag; return flag ? micros() : below + (below == flag - 1 ? 2 : 1); }  // nests_too_deep

CASE(nests_too_deep) { say(nest(300)); }

// What is right

CASE(nests_a_little) { say(nest(150)), say(nest(150)); }

CASE(fits_exactly) {
  char text[8];
  strcat(strcpy(text, "abc"), "defg");
  say(text);
  say(snprintf(text, sizeof text, "%d", 123456789 + flag)), say(text);
}

CASE(appends_with_sprintf) {
  char text[16] = "a";
  sprintf(text, "%s,%d", text, flag);
  say(text);
}

CASE(prints_float_in_usual_task) {
  spawn([](void *) { Serial.printf("%.1f", 20.5 + flag); vTaskDelete(NULL); }, 2, "sensor", 2048);
}

CASE(prints_plainly_in_small_task) {
  spawn([](void *) { Serial.println(20.5 + flag); vTaskDelete(NULL); }, 2, "sensor", 1000);
}

CASE(largest_block) {
  void *volatile too_large = malloc(120000), *volatile largest = malloc(ESP.getMaxAllocHeap());
  say(!too_large), say(largest != NULL), say(psramFound()), say(!ps_malloc(1));
}

CASE(reads_past_array) {
  started_ms = samples[10 + flag];  // reads_past_array
}

CASE(reads_all_inputs) {
  pinMode(5, INPUT);
  say(REG_READ(GPIO_IN_REG) & 0x20);
}
