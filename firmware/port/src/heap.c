/* The firmware's heap: internal RAM and PSRAM, each of the chip's size. It counts bytes, and does not fragment. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "esp_heap_caps.h"
#include "esp_system.h"
#include "port.h"

#ifdef PORT_SANITIZED
#include <sanitizer/asan_interface.h>
#endif

#ifdef CONFIG_SPIRAM
enum { PSRAM_BYTES = 8 << 20 };
#else
enum { PSRAM_BYTES = 0 };
#endif
/* About what an ESP32-S3 has left when app_main begins. */
enum { INTERNAL_BYTES = 300 << 10 };
/* The chip's allocator rounds a block up to a word, and adds one. */
enum { WORD = 4 };
enum { IN_USE = 0x55534544, FREED = 0x46524545 };

struct region {
    uint32_t caps;
    size_t size, used, peak;
};

static struct region regions[] = {
    {MALLOC_CAP_INTERNAL | MALLOC_CAP_DMA | MALLOC_CAP_8BIT | MALLOC_CAP_32BIT | MALLOC_CAP_DEFAULT, INTERNAL_BYTES, 0,
     0},
    {MALLOC_CAP_SPIRAM | MALLOC_CAP_8BIT | MALLOC_CAP_32BIT | MALLOC_CAP_DEFAULT, PSRAM_BYTES, 0, 0},
};

static struct heap_use total;
static esp_alloc_failed_hook_t failure_hook;

struct header {
    _Alignas(16) uint32_t state;
    uint32_t size, region;
    union {
        /* site is where a block in use was taken. */
        uint32_t site;
        /* next links the free blocks of one size, as an offset into the arena. */
        uint32_t next;
    };
};

#ifdef PORT_SANITIZED

/* AddressSanitizer gives the memory, and guards the header like a red zone. */
static struct header *obtain(size_t size) { return malloc(sizeof(struct header) + size); }
static void release(struct header *header) { free(header); }
static void guard(struct header *header) { __asan_poison_memory_region(header, sizeof *header); }
static bool foreign(const struct header *header) { return !__asan_address_is_poisoned(header); }

void __asan_load1_noabort(const void *address);
void heap_touch(const void *handle) { __asan_load1_noabort(handle); }

#else

/* Static, so that addresses are the same in every run. Each power of two has a list of its free blocks. */
static _Alignas(16) char arena[256 << 20];
static size_t arena_used = sizeof(struct header);
static uint32_t free_lists[32];

static unsigned size_class(size_t size) { return 64 - (unsigned)__builtin_clzll(size + sizeof(struct header) - 1); }

static struct header *obtain(size_t size) {
    uint32_t *list = &free_lists[size_class(size)];
    struct header *header = (struct header *)(arena + *list);
    if (*list != 0) {
        if (header->state != FREED) {
            port_panic("corrupt-heap", "CORRUPT HEAP: a free block was overwritten");
        }
        *list = header->next;
        return header;
    }
    size_t bytes = (size_t)1 << size_class(size);
    if (bytes > sizeof arena - arena_used) {
        return NULL;
    }
    arena_used += bytes;
    return (struct header *)(arena + arena_used - bytes);
}

static void release(struct header *header) {
    uint32_t *list = &free_lists[size_class(header->size)];
    header->next = *list;
    *list = (uint32_t)((char *)header - arena);
}

static void guard(struct header *header) { (void)header; }
static bool foreign(const struct header *header) { return (uintptr_t)header - (uintptr_t)arena >= arena_used; }
void heap_touch(const void *handle) { (void)handle; }

#endif

static size_t footprint(size_t size) { return (size + WORD - 1) / WORD * WORD + WORD; }

static bool suits(const struct region *region, uint32_t caps) { return (region->caps & caps) == caps; }

struct heap_use heap_use(void) {
    return total;
}

static void *take(size_t size, uint32_t caps) {
    for (struct region *region = regions; size > 0 && region < regions + PORT_COUNT(regions); region++) {
        if (!suits(region, caps) || size > region->size || footprint(size) > region->size - region->used) {
            continue;
        }
        struct header *header = obtain(size);
        if (header == NULL) {
            break;
        }
        *header = (struct header){.state = IN_USE, .size = (uint32_t)size, .region = (uint32_t)(region - regions)};
        header->site = profile_take(footprint(size));
        guard(header);
        region->used += footprint(size);
        region->peak = region->used > region->peak ? region->used : region->peak;
        total.now += (int64_t)footprint(size);
        total.peak = total.now > total.peak ? total.now : total.peak;
        return header + 1;
    }
    return NULL;
}

esp_err_t heap_caps_register_failed_alloc_callback(esp_alloc_failed_hook_t callback) {
    if (callback == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    failure_hook = callback;
    return ESP_OK;
}

/* take_or_report is an allocation's last attempt. The hook is told the name of ESP-IDF's function. */
static void *take_or_report(size_t size, uint32_t caps, const char *function) {
    void *memory = take(size, caps);
    if (memory == NULL && size > 0 && failure_hook != NULL) {
        failure_hook(size, caps, function);
    }
    return memory;
}

void *heap_caps_malloc(size_t size, uint32_t caps) { return take_or_report(size, caps, __func__); }

static struct header *header_of(void *memory) {
    struct header *header = (struct header *)memory - 1;
    if (foreign(header) || header->state != IN_USE) {
        port_panic("invalid-free", "CORRUPT HEAP: the block is not in use, or its header was overwritten");
    }
    return header;
}

void heap_caps_free(void *memory) {
    if (memory == NULL) {
        return;
    }
    struct header *header = header_of(memory);
    regions[header->region].used -= footprint(header->size);
    total.now -= (int64_t)footprint(header->size);
    profile_give_back(header->site, footprint(header->size));
    header->state = FREED;
    release(header);
}

static void *zeroed(void *memory, size_t size) { return memory != NULL ? memset(memory, 0, size) : NULL; }

static size_t product(size_t count, size_t size) {
    size_t bytes = 0;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

void *heap_caps_calloc(size_t count, size_t size, uint32_t caps) {
    return zeroed(take_or_report(product(count, size), caps, __func__), count * size);
}

/* moved finishes a realloc. A block that could not be replaced stays, unless the new size is zero. */
static void *moved(void *from, void *to, size_t size) {
    if (from != NULL && to != NULL) {
        memcpy(to, from, header_of(from)->size < size ? header_of(from)->size : size);
    }
    if (to != NULL || size == 0) {
        heap_caps_free(from);
    }
    return to;
}

void *heap_caps_realloc(void *memory, size_t size, uint32_t caps) {
    return moved(memory, take_or_report(size, caps, __func__), size);
}

void *sealed_malloc(size_t size) {
#ifdef CONFIG_SPIRAM_USE_CAPS_ALLOC
    void *memory = heap_caps_malloc(size, MALLOC_CAP_DEFAULT | MALLOC_CAP_INTERNAL);
#else
    void *memory = size > CONFIG_SPIRAM_MALLOC_ALWAYSINTERNAL ? take(size, MALLOC_CAP_SPIRAM) : NULL;
    memory = memory != NULL ? memory : take_or_report(size, MALLOC_CAP_DEFAULT, "heap_caps_malloc_default");
#endif
    if (memory == NULL && size > 0) {
        errno = ENOMEM;
    }
    return memory;
}

void *sealed_calloc(size_t count, size_t size) { return zeroed(sealed_malloc(product(count, size)), count * size); }

void *sealed_realloc(void *memory, size_t size) { return moved(memory, sealed_malloc(size), size); }

void sealed_free(void *memory) { heap_caps_free(memory); }

char *sealed_strndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    char *copy = sealed_calloc(1, length + 1);
    return copy != NULL ? memcpy(copy, text, length) : NULL;
}

char *sealed_strdup(const char *text) { return sealed_strndup(text, strlen(text)); }

int sealed_vasprintf(char **text, const char *format, va_list arguments) {
    char *on_host = NULL;
    CHIP_FORMAT(format);
    int length = vasprintf(&on_host, chip_format, arguments);
    *text = length >= 0 ? sealed_strdup(on_host) : NULL;
    free(on_host);
    return *text != NULL ? length : -1;
}

int sealed_asprintf(char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = sealed_vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

void heap_caps_get_info(multi_heap_info_t *info, uint32_t caps) {
    *info = (multi_heap_info_t){0};
    for (const struct region *region = regions; region < regions + PORT_COUNT(regions); region++) {
        if (suits(region, caps)) {
            size_t left = region->size - region->used;
            info->total_free_bytes += left;
            info->total_allocated_bytes += region->used;
            info->minimum_free_bytes += region->size - region->peak;
            info->largest_free_block = left > info->largest_free_block + WORD ? left - WORD : info->largest_free_block;
        }
    }
}

static multi_heap_info_t info_of(uint32_t caps) {
    multi_heap_info_t info;
    heap_caps_get_info(&info, caps);
    return info;
}

size_t heap_caps_get_free_size(uint32_t caps) { return info_of(caps).total_free_bytes; }
size_t heap_caps_get_total_size(uint32_t caps) {
    return info_of(caps).total_free_bytes + info_of(caps).total_allocated_bytes;
}
size_t heap_caps_get_minimum_free_size(uint32_t caps) { return info_of(caps).minimum_free_bytes; }
size_t heap_caps_get_largest_free_block(uint32_t caps) { return info_of(caps).largest_free_block; }
uint32_t esp_get_free_heap_size(void) { return (uint32_t)heap_caps_get_free_size(MALLOC_CAP_DEFAULT); }
uint32_t esp_get_minimum_free_heap_size(void) { return (uint32_t)heap_caps_get_minimum_free_size(MALLOC_CAP_DEFAULT); }

bool heap_caps_check_integrity_all(bool print_errors) {
    (void)print_errors;
#ifndef PORT_SANITIZED /* which would have reported the write */
    for (size_t at = sizeof(struct header); at < arena_used;) {
        const struct header *header = (const struct header *)(arena + at);
        if (header->state != IN_USE && header->state != FREED) {
            return false;
        }
        at += (size_t)1 << size_class(header->size);
    }
#endif
    return true;
}
