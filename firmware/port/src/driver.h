/* What the drivers share. They keep the handles and check the arguments; package chip has the hardware. */
#pragma once

#include "driver/gpio.h"
#include "driver/rmt_common.h"
#include "esp_check.h"
#include "esp_heap_caps.h"
#include "port.h"

/* DRIVER_CHECK logs under the file's TAG and returns err, unless the condition holds. */
#define DRIVER_CHECK(holds, err, ...) ESP_RETURN_ON_FALSE(holds, err, TAG, __VA_ARGS__)
#define DRIVER_CHECK_ARG(holds, ...) DRIVER_CHECK(holds, ESP_ERR_INVALID_ARG, __VA_ARGS__)

/* driver_alloc takes a handle from the firmware's heap, with about as much more as ESP-IDF's driver takes. */
static inline void *driver_alloc(size_t size, size_t more) {
    return heap_caps_calloc(1, size + more, MALLOC_CAP_INTERNAL);
}

/* driver_deadline is when a wait of so many milliseconds ends. It has no end for -1. */
static inline int64_t driver_deadline(int timeout_ms) {
    return port_deadline(timeout_ms < 0 ? portMAX_DELAY : pdMS_TO_TICKS(timeout_ms));
}

/* driver_await sleeps until a time, or returns false at the deadline if that is sooner. May switch. */
static inline bool driver_await(int64_t time, int64_t deadline) {
    bool in_time = time <= deadline || time <= port_now();
    while (port_wait(NULL, in_time ? time : deadline)) {
    }
    return in_time;
}

/* pad_connect gives a pin's output to a unit of a peripheral, and warns under the tag if a driver had it already. */
void pad_connect(const char *tag, int pin, const char *peripheral, int unit, bool inverted);
/* pad_forget lets another driver take the pin without a warning. */
void pad_forget(int pin);
/* pad_release also turns the output off. All three ignore a pin that does not exist. */
void pad_release(int pin);

/* rmt_put adds symbols to the channel's next frame. */
void rmt_put(rmt_channel_handle_t channel, const rmt_symbol_word_t *symbols, size_t count);
