/* Commands for the echo firmware, each with a bug for explore to find. With MENDED set to 1 they have none. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "esp_console.h"
#include "freertos/FreeRTOS.h"
#include "freertos/queue.h"
#include "freertos/task.h"

#define MENDED 0

static QueueHandle_t letters;
static bool armed;

static void read_letters(void *unused) {
    for (char *letter; xQueueReceive(letters, &letter, portMAX_DELAY);) {
        vTaskDelay(2);
        free(letter);
    }
}

/* A race: the letter is the reader's once it is sent. */
static int post(int argc, char **argv) {
    char *letter = strdup("letter");
    xQueueSend(letters, &letter, portMAX_DELAY);
    printf("%c\n", MENDED ? 'l' : letter[0] | '@');
    return 0;
}

static int arm(int argc, char **argv) {
    armed = true;
    return 0;
}

/* A crash that takes two steps, and a word from the help. */
static int fire(int argc, char **argv) {
    assert(MENDED || !armed || argc < 2 || strcmp(argv[1], "twice") != 0);
    return 0;
}

static int hoard(int argc, char **argv) {
    static void *volatile kept;
    kept = malloc(20);
    free(MENDED ? kept : NULL);
    return 0;
}

void plant_bugs(void) {
    letters = xQueueCreate(4, sizeof(char *));
    xTaskCreate(read_letters, "reader", 4096, NULL, 1, NULL);
    esp_console_cmd_register(&(esp_console_cmd_t){.command = "post", .help = "Post a letter", .func = post});
    esp_console_cmd_register(&(esp_console_cmd_t){.command = "arm", .help = "Get ready", .func = arm});
    esp_console_cmd_register(&(esp_console_cmd_t){.command = "fire", .help = "fire <once|twice>", .func = fire});
    esp_console_cmd_register(&(esp_console_cmd_t){.command = "hoard", .help = "Take memory", .func = hoard});
}
