// What the C library needs underneath it: the console, sleeping, and copies that take time.
#include <errno.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "esp32-hal-time.h"
#include "rom/ets_sys.h"
#include "sim/kernel.h"

SIM_IMPORT(kernel.write) void host_write(const void *data, size_t size);

#define WASI(name) __imported_wasi_snapshot_preview1_##name
#define BYTES_A_BLOCK 16

void sim_console_write(const void *data, size_t size) { host_write(data, size); }

// ESP-IDF's stdout sends a line feed as CR LF. It does not wait, so no other task comes between.
ssize_t writev(int file, const struct iovec *parts, int count) {
  if (file != STDOUT_FILENO && file != STDERR_FILENO) return errno = EBADF, -1;
  if (sim.in_interrupt || sim.critical_depth) {
    sim_crash("The program called printf or puts in %s, where the chip aborts because it cannot take their lock.",
              sim.in_interrupt ? "an interrupt handler" : "a critical section");
  }
  ssize_t total = 0;
  for (int part = 0; part < count; total += parts[part++].iov_len) {
    const char *text = parts[part].iov_base, *end = text + parts[part].iov_len, *feed;
    for (; (feed = memchr(text, '\n', end - text)); text = feed + 1) {
      host_write(text, feed - text);
      host_write("\r\n", 2);
    }
    if (text < end) host_write(text, end - text);
  }
  return total;
}

ssize_t write(int file, const void *data, size_t size) { return writev(file, &(struct iovec){(void *)data, size}, 1); }
int __isatty(int file) { return file <= STDERR_FILENO; }
int isatty(int file) { return __isatty(file); }
int close(int file) { return errno = EBADF, -1; }
int WASI(fd_close)(int file) { return EBADF; }
int WASI(fd_seek)(int file, int64_t offset, int whence, uint64_t *place) { return ESPIPE; }
int WASI(fd_read)(int file, void *parts, int count, size_t *read) { sim_not_simulated("Reading from stdin"); }
int WASI(environ_sizes_get)(size_t *count, size_t *bytes) { return *count = *bytes = 0; }
int WASI(environ_get)(char **list, char *text) { return 0; }
void WASI(proc_exit)(int status) { sim_crash("The program called _exit(%d), which aborts on this chip.", status); }

// A board never exits, so destructors of globals never run.
int __cxa_atexit(void (*destructor)(void *), void *object, void *module) { return 0; }

// Time

unsigned long millis(void) { return sim_clock(0, TICK_NS); }

unsigned long micros(void) {
  sim_spend_ns(8 * sim.block_ns);
  return sim_clock(0, 1000);
}

void delay(uint32_t ms) { vTaskDelay(ms); }
void delayMicroseconds(uint32_t us) { sim_spend_ns(us * 1000ull); }
void ets_delay_us(uint32_t us) { delayMicroseconds(us); }
void yield(void) { vPortYield(); }

int nanosleep(const struct timespec *duration, struct timespec *left) {
  uint64_t duration_ns = duration->tv_sec * 1000000000ull + duration->tv_nsec;
  if (duration_ns < TICK_NS) sim_spend_ns(duration_ns);
  else sim_sleep_until(sim.now_ns + duration_ns);
  return 0;
}

int usleep(useconds_t us) { return nanosleep(&(struct timespec){us / 1000000, us % 1000000 * 1000}, NULL); }
unsigned sleep(unsigned seconds) { return nanosleep(&(struct timespec){seconds, 0}, NULL); }

// Memory

typedef uint64_t __attribute__((may_alias, aligned(1))) Word;

static inline void check_not_freed(const void *pointer) {
  if (*(const uint8_t *)pointer == FREED_BYTE) sim_refuse_if_freed(pointer);
}

size_t strlen(const char *text) {
  check_not_freed(text);
  const char *end = text;
  while (*end) end++;
  return end - text;
}

void *memmove(void *to, const void *from, size_t size) {
  char *target = to;
  const char *source = from;
  if (size) check_not_freed(from), check_not_freed(to);
  sim.now_ns += size / BYTES_A_BLOCK * sim.block_ns;
  if ((uintptr_t)target - (uintptr_t)source < size) {
    while (size--) target[size] = source[size];
    return to;
  }
  for (; size >= 8; size -= 8, target += 8, source += 8) *(Word *)target = *(const Word *)source;
  while (size--) *target++ = *source++;
  return to;
}

void *memcpy(void *to, const void *from, size_t size) __attribute__((alias("memmove")));

void *memset(void *to, int value, size_t size) {
  char *target = to;
  if (size) check_not_freed(to);
  sim.now_ns += size / BYTES_A_BLOCK * sim.block_ns;
  for (; size >= 8; size -= 8, target += 8) *(Word *)target = (uint8_t)value * 0x0101010101010101;
  while (size--) *target++ = value;
  return to;
}
