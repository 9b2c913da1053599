/* The heap's two regions. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "esp_heap_caps.h"
#include "esp_system.h"

/* kept stops the compiler from removing an allocation. */
static void *volatile kept;

static size_t internal(void) { return heap_caps_get_free_size(MALLOC_CAP_INTERNAL); }
static size_t external(void) { return heap_caps_get_free_size(MALLOC_CAP_SPIRAM); }

static volatile struct {
    size_t count, size;
    uint32_t caps;
    const char *function;
} failures;

static void note_failure(size_t size, uint32_t caps, const char *function) {
    failures.count++;
    failures.size = size;
    failures.caps = caps;
    failures.function = function;
}

static void failure_hook(void) {
    CHECK_EQUAL(heap_caps_register_failed_alloc_callback(NULL), ESP_ERR_INVALID_ARG);
    CHECK_EQUAL(heap_caps_register_failed_alloc_callback(note_failure), ESP_OK);

    void *psram = heap_caps_malloc(heap_caps_get_largest_free_block(MALLOC_CAP_SPIRAM), MALLOC_CAP_SPIRAM);
    CHECK((kept = malloc(100000)) != NULL); /* at the second attempt, in internal RAM */
    free(kept);
    free(psram);
    CHECK((kept = malloc(0)) == NULL);
    CHECK_EQUAL(failures.count, 0);

    CHECK((kept = malloc(9 << 20)) == NULL);
    CHECK(failures.count == 1 && failures.size == 9 << 20 && failures.caps == MALLOC_CAP_DEFAULT);
    CHECK(heap_caps_calloc(2, 1 << 20, MALLOC_CAP_INTERNAL) == NULL);
    CHECK(failures.count == 2 && failures.size == 2 << 20 && failures.caps == MALLOC_CAP_INTERNAL);
    CHECK(strcmp(failures.function, "heap_caps_calloc") == 0);
}

void app_main(void) {
    size_t inside = internal(), outside = external();
    CHECK_EQUAL(esp_get_free_heap_size(), inside + outside);
    CHECK_EQUAL(heap_caps_get_total_size(MALLOC_CAP_SPIRAM), 8 << 20);

    char *text = kept = strdup("small");
    CHECK_EQUAL(inside - internal(), 12);
    text = kept = realloc(text, 100000);
    CHECK(strcmp(text, "small") == 0);
    CHECK_EQUAL(internal(), inside);
    CHECK_EQUAL(outside - external(), 100004);
    CHECK((kept = realloc(text, 9 << 20)) == NULL && errno == ENOMEM && text[0] == 's');
    CHECK((kept = realloc(text, 0)) == NULL);
    CHECK_EQUAL(heap_caps_get_minimum_free_size(MALLOC_CAP_SPIRAM), outside - 100004);

    free(memset(kept = malloc(64), 0xff, 64));
    CHECK((text = kept = calloc(8, 8)) != NULL && text[63] == 0);
    free(text);
    CHECK(asprintf(&text, "%d", 42) == 2 && strcmp(text, "42") == 0);
    free(text);

    CHECK((kept = malloc(0)) == NULL);
    CHECK(heap_caps_calloc(SIZE_MAX / 2, 4, MALLOC_CAP_8BIT) == NULL);
    CHECK(heap_caps_malloc(inside + 1, MALLOC_CAP_INTERNAL) == NULL);
    CHECK(heap_caps_malloc(1, MALLOC_CAP_INTERNAL | MALLOC_CAP_SPIRAM) == NULL);
    CHECK((kept = heap_caps_malloc(heap_caps_get_largest_free_block(MALLOC_CAP_SPIRAM), MALLOC_CAP_SPIRAM)) != NULL);
    free(kept);

    failure_hook();
    CHECK_EQUAL(esp_get_free_heap_size(), inside + outside);
    CHECK(heap_caps_check_integrity_all(true));
    DONE();
}
