// The heap: internal RAM, and PSRAM if the board has it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MALLOC_CAP_EXEC (1 << 0)
#define MALLOC_CAP_32BIT (1 << 1)
#define MALLOC_CAP_8BIT (1 << 2)
#define MALLOC_CAP_DMA (1 << 3)
#define MALLOC_CAP_SPIRAM (1 << 10)
#define MALLOC_CAP_INTERNAL (1 << 11)
#define MALLOC_CAP_DEFAULT (1 << 12)

#ifdef __cplusplus
extern "C" {
#endif

void *heap_caps_malloc(size_t size, uint32_t caps);
void *heap_caps_calloc(size_t count, size_t size, uint32_t caps);
void *heap_caps_realloc(void *old, size_t size, uint32_t caps);
void *heap_caps_aligned_alloc(size_t alignment, size_t size, uint32_t caps);
bool heap_caps_check_integrity_all(bool prints_errors);
void heap_caps_free(void *pointer);
size_t heap_caps_get_total_size(uint32_t caps);
size_t heap_caps_get_free_size(uint32_t caps);
size_t heap_caps_get_minimum_free_size(uint32_t caps);
size_t heap_caps_get_largest_free_block(uint32_t caps);

typedef struct {
  size_t total_free_bytes, total_allocated_bytes, largest_free_block, minimum_free_bytes;
} multi_heap_info_t;
static inline void heap_caps_get_info(multi_heap_info_t *info, uint32_t caps) {
  info->total_free_bytes = heap_caps_get_free_size(caps);
  info->total_allocated_bytes = heap_caps_get_total_size(caps) - info->total_free_bytes;
  info->largest_free_block = heap_caps_get_largest_free_block(caps);
  info->minimum_free_bytes = heap_caps_get_minimum_free_size(caps);
}

uint32_t esp_get_free_heap_size(void);
uint32_t esp_get_minimum_free_heap_size(void);

bool psramFound(void);
static inline bool psramInit(void) { return psramFound(); }
static inline void *ps_realloc(void *old, size_t size) { return heap_caps_realloc(old, size, MALLOC_CAP_SPIRAM); }
static inline void *ps_malloc(size_t size) { return heap_caps_malloc(size, MALLOC_CAP_SPIRAM); }
static inline void *ps_calloc(size_t count, size_t size) { return heap_caps_calloc(count, size, MALLOC_CAP_SPIRAM); }

#ifdef __cplusplus
}
#endif
