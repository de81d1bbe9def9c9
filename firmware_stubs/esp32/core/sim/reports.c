// Crashes, warnings and logs.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "esp_err.h"
#include "esp_log.h"
#include "rom/ets_sys.h"
#include "sim/kernel.h"

SIM_IMPORT(kernel.not_simulated) __attribute__((noreturn)) void host_not_simulated(const char *what);

#define MOST_TAGS 16

static void report(const char *format, va_list arguments, bool is_fatal) {
  char text[400];
  vsnprintf(text, sizeof text, format, arguments);
  host_blame(sim.current, text, is_fatal);
}

void sim_crash(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report(format, arguments, true);
  __builtin_trap();
}

void sim_warn(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report(format, arguments, false);
  va_end(arguments);
}

void sim_not_simulated(const char *what) { host_not_simulated(what); }

void abort(void) { sim_crash("The program called abort()."); }
void exit(int status) { sim_crash("The program called exit(%d), which aborts on this chip.", status); }

void __assert_fail(const char *condition, const char *file, int line, const char *function) {
  sim_crash("An assertion failed: %s.", condition);
}

static int print_raw(const char *format, va_list arguments) {
  char *text;
  int length = sim_format_new(&text, format, arguments);
  if (length < 0) return length;
  sim_console_write(text, length);
  free(text);
  return length;
}

int log_printf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = print_raw(format, arguments);
  va_end(arguments);
  return length;
}

int ets_printf(const char *format, ...) __attribute__((alias("log_printf")));

static esp_log_level_t usual_level = ESP_LOG_ERROR;
static struct {
  char *tag;
  esp_log_level_t level;
} levels[MOST_TAGS];

static int place_of(const char *tag) {
  int place = 0;
  while (place < MOST_TAGS && levels[place].tag && strcmp(levels[place].tag, tag)) place++;
  return place;
}

void esp_log_level_set(const char *tag, esp_log_level_t level) {
  if (!strcmp(tag, "*")) {
    usual_level = level;
    for (int place = 0; place < MOST_TAGS; place++) free(levels[place].tag);
    memset(levels, 0, sizeof levels);
    return;
  }
  int place = place_of(tag);
  if (place == MOST_TAGS) sim_not_simulated("A log level for more than 16 tags");
  if (!levels[place].tag) levels[place].tag = strdup(tag);
  levels[place].level = level;
}

esp_log_level_t esp_log_level_get(const char *tag) {
  int place = place_of(tag);
  return place < MOST_TAGS && levels[place].tag ? levels[place].level : usual_level;
}

void esp_log_write(esp_log_level_t level, const char *tag, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (level <= esp_log_level_get(tag)) vprintf(format, arguments);
  va_end(arguments);
}

uint32_t esp_log_timestamp(void) { return sim_clock(0, TICK_NS); }

const char *esp_err_to_name(esp_err_t code) {
#define NAMED(name) \
  case name:        \
    return #name
  switch (code) {
    NAMED(ESP_OK);
    NAMED(ESP_FAIL);
    NAMED(ESP_ERR_NO_MEM);
    NAMED(ESP_ERR_INVALID_ARG);
    NAMED(ESP_ERR_INVALID_STATE);
    NAMED(ESP_ERR_INVALID_SIZE);
    NAMED(ESP_ERR_NOT_FOUND);
    NAMED(ESP_ERR_NOT_SUPPORTED);
    NAMED(ESP_ERR_TIMEOUT);
  }
  return "UNKNOWN ERROR";
}

esp_err_t sim_log_failure(esp_err_t code, const char *expression) {
  if (code) printf("ESP_ERROR_CHECK_WITHOUT_ABORT failed: %s gave %s\n", expression, esp_err_to_name(code));
  return code;
}
