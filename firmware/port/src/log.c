/* Standard output and the log, which both go to the console's UART. */
#include <stdio.h>
#include <string.h>

#include "esp_log.h"
#include "port.h"

/* A byte is ten bits. A writer goes on once the rest of its text is in the UART's FIFO. */
#define BYTE_TIME (10 * PORT_SECOND / CONFIG_ESP_CONSOLE_UART_BAUDRATE)
enum { FIFO_BYTES = 128, MAX_TAGS = 64, MAX_TAG = 32 };

static int64_t sent_until;

static esp_log_level_t default_level = CONFIG_LOG_DEFAULT_LEVEL;
static struct {
    char tag[MAX_TAG];
    esp_log_level_t level;
} levels[MAX_TAGS];
static size_t tags;
static vprintf_like_t print = sealed_vprintf;

static int64_t writable_at(void) { return sent_until - FIFO_BYTES * BYTE_TIME; }

static ssize_t transmit(void *cookie, const char *text, size_t size) {
    (void)cookie;
    int64_t bytes = (int64_t)size;
    for (size_t i = 0; i < size; i++) {
        bytes += text[i] == '\n'; /* it goes out as CRLF */
    }
    chip_print(text, size);
    sent_until = (sent_until > port_now() ? sent_until : port_now()) + bytes * BYTE_TIME;
    port_hold(writable_at());
    return (ssize_t)size;
}

void console_start(void) {
    static char line[BUFSIZ];
    stdout = fopencookie(NULL, "w", (cookie_io_functions_t){.write = transmit});
    (void)setvbuf(stdout, line, _IOLBF, sizeof line);
    stderr = stdout;
}

static size_t index_of(const char *tag) {
    size_t i = 0;
    while (i < tags && strncmp(levels[i].tag, tag, MAX_TAG - 1) != 0) {
        i++;
    }
    return i;
}

void esp_log_level_set(const char *tag, esp_log_level_t level) {
    size_t i = index_of(tag);
    if (strcmp(tag, "*") == 0) {
        default_level = level;
        tags = 0;
    } else if (i < MAX_TAGS) {
        (void)snprintf(levels[i].tag, MAX_TAG, "%s", tag);
        levels[i].level = level;
        tags += i == tags;
    }
}

esp_log_level_t esp_log_level_get(const char *tag) {
    size_t i = index_of(tag);
    return i < tags ? levels[i].level : default_level;
}

vprintf_like_t esp_log_set_vprintf(vprintf_like_t next) {
    vprintf_like_t previous = print;
    print = next;
    return previous;
}

uint32_t esp_log_timestamp(void) { return (uint32_t)(port_now() / PORT_MILLISECOND); }

void esp_log_write(esp_log_level_t level, const char *tag, const char *format, ...) {
    if (level > esp_log_level_get(tag)) {
        return;
    }
    /* On the chip a task waits for the stream's lock before it reads its arguments, which may be freed meanwhile. */
    port_sync();
    while (port_wait(NULL, writable_at())) {
    }
    va_list arguments;
    va_start(arguments, format);
    print(format, arguments);
    va_end(arguments);
}
