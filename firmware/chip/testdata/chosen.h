/* For firmware with several behaviours: it runs the function that the flash's file "choice" names. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "esp_spiffs.h"

struct choice {
    const char *name;
    void (*run)(void);
};

#define CHOICE(function)                                                                                               \
    { #function, function }

static inline void run_chosen(const struct choice *choices) {
    char name[32] = "";
    ESP_ERROR_CHECK(esp_vfs_spiffs_register(&(esp_vfs_spiffs_conf_t){.base_path = "/spiffs", .max_files = 2}));
    FILE *file = fopen("/spiffs/choice", "r");
    fgets(name, sizeof name, file);
    fclose(file);
    while (strcmp(choices->name, name) != 0) {
        choices++;
    }
    choices->run();
}
