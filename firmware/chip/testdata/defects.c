/* Each kind of defect. The test finds the line to blame by its comment. */
#include <limits.h>
#include <stdlib.h>

#include "check.h"
#include "chosen.h"
#include "esp_log.h"
#include "freertos/FreeRTOS.h"

static char *volatile memory;
static volatile int zero, sink;

static void use_after_free(void) {
    free(memory = strdup("gone"));
    sink = memory[0]; /* use_after_free */
}

static void log_after_free(void) {
    free(memory = strdup("gone"));
    ESP_LOGI("test", "%.4s", memory); /* log_after_free */
}

static void heap_overflow(void) {
    memory = malloc(5);
    memory[5] = 1; /* heap_overflow */
}

static void stack_smash(void) {
    char text[8];
    memory = text;
    vTaskDelay(1);
    memory[8] = 1; /* stack_smash */
}

static void send_freed(void) {
    free(memory = malloc(4));
    xQueueSend(xQueueCreate(1, 4), memory, 0); /* send_freed */
}

static void deleted_semaphore(void) {
    SemaphoreHandle_t semaphore = xSemaphoreCreateBinary();
    vSemaphoreDelete(semaphore);
    xSemaphoreTake(semaphore, 0); /* deleted_semaphore */
}

static void one_of_two_calls(void) {
    char text[32];
    free(memory = strdup("gone"));
    if (zero == 0) {
        snprintf(text, sizeof text, "one %s", memory); /* one_of_two_calls */
    } else {
        snprintf(text, sizeof text, "other %s", memory);
    }
    sink = text[0];
}

static void negative_size(void) { memset(memory = malloc(4), 0, zero - 1); /* negative_size */ }

static void unreachable_code(void) { __builtin_unreachable(); /* unreachable_code */ }

static void division_by_zero(void) { sink = sink / zero; /* division_by_zero */ }

static void use_after_free_often(void) {
    for (int i = 0; i < 200; i++) {
        use_after_free();
    }
}

static void signed_overflow(void) {
    sink = INT_MAX;
    sink += 1 + zero; /* signed_overflow */
}

static void double_free(void) {
    free(memory = malloc(4));
    free(memory); /* double_free */
}

static void null_pointer(void) { sink = *memory; /* null_pointer */ }

static void null_string(void) { sink = (int)strlen(memory); /* null_string */ }

static void null_function(void) { ((void (*)(void))memory)(); /* null_function */ }

static void recursion(void) { zero == 0 ? recursion() : (void)0, sink++; /* recursion */ }

static void failed_assert(void) { assert(zero == 1); /* failed_assert */ }

static void failed_check(void) { ESP_ERROR_CHECK(ESP_ERR_NO_MEM); /* failed_check */ }

static void aborted(void) { abort(); /* aborted */ }

static void null_queue(void) { xSemaphoreTake(NULL, 0); /* null_queue */ }

static void spin(void *unused) {
    for (;;) {
    }
}

static void never_yields(void) {
    xTaskCreate(spin, "spinner", 2048, NULL, 5, NULL);
    vTaskDelay(pdMS_TO_TICKS(6000));
}

static void spins_beside_idle(void) {
    xTaskCreate(spin, "spinner", 2048, NULL, tskIDLE_PRIORITY, NULL);
    vTaskDelay(pdMS_TO_TICKS(6000));
}

static portMUX_TYPE lock = portMUX_INITIALIZER_UNLOCKED;

static void long_critical_section(void) {
    portENTER_CRITICAL(&lock);
    esp_rom_delay_us(400000); /* long_critical_section */
}

static void sleeps_in_critical_section(void) {
    portENTER_CRITICAL(&lock);
    vTaskDelay(1); /* sleeps_in_critical_section */
}

static void end(void *unused) {}

static void task_returns(void) {
    xTaskCreate(end, "brief", 2048, NULL, 5, NULL);
    vTaskDelay(1);
}

/* It stands for a library that loops for ever, and counts no blocks. */
static void stuck(void) {
#ifdef __x86_64__
    __asm__ volatile("1: nop; jmp 1b");
#else
    __asm__ volatile("1: nop; b 1b");
#endif
}

void app_main(void) {
    if (esp_reset_reason() == ESP_RST_POWERON) {
        run_chosen((struct choice[]){
            CHOICE(use_after_free),
            CHOICE(log_after_free),
            CHOICE(heap_overflow),
            CHOICE(stack_smash),
            CHOICE(send_freed),
            CHOICE(use_after_free_often),
            CHOICE(signed_overflow),
            CHOICE(double_free),
            CHOICE(null_pointer),
            CHOICE(null_string),
            CHOICE(null_function),
            CHOICE(recursion),
            CHOICE(failed_assert),
            CHOICE(failed_check),
            CHOICE(aborted),
            CHOICE(null_queue),
            CHOICE(never_yields),
            CHOICE(spins_beside_idle),
            CHOICE(task_returns),
            CHOICE(long_critical_section),
            CHOICE(esp_restart),
            CHOICE(sleeps_in_critical_section),
            CHOICE(stuck),
            CHOICE(one_of_two_calls),
            CHOICE(negative_size),
            CHOICE(unreachable_code),
            CHOICE(division_by_zero),
            CHOICE(deleted_semaphore),
        });
    }
    printf("reset reason %d\n", esp_reset_reason());
    DONE();
}
