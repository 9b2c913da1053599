#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "esp_err.h"

#define MALLOC_CAP_32BIT (1U << 1U)
#define MALLOC_CAP_8BIT (1U << 2U)
#define MALLOC_CAP_DMA (1U << 3U)
#define MALLOC_CAP_SPIRAM (1U << 10U)
#define MALLOC_CAP_INTERNAL (1U << 11U)
#define MALLOC_CAP_DEFAULT (1U << 12U)

typedef struct {
    size_t total_free_bytes, total_allocated_bytes, largest_free_block, minimum_free_bytes;
} multi_heap_info_t;

typedef void (*esp_alloc_failed_hook_t)(size_t size, uint32_t caps, const char *function_name);

esp_err_t heap_caps_register_failed_alloc_callback(esp_alloc_failed_hook_t callback);
void *heap_caps_malloc(size_t size, uint32_t caps);
void *heap_caps_calloc(size_t count, size_t size, uint32_t caps);
void *heap_caps_realloc(void *memory, size_t size, uint32_t caps);
void heap_caps_free(void *memory);
void heap_caps_get_info(multi_heap_info_t *info, uint32_t caps);
size_t heap_caps_get_free_size(uint32_t caps);
size_t heap_caps_get_total_size(uint32_t caps);
size_t heap_caps_get_minimum_free_size(uint32_t caps);
size_t heap_caps_get_largest_free_block(uint32_t caps);
bool heap_caps_check_integrity_all(bool print_errors);
