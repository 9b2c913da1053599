#pragma once

#include <stddef.h>
#include <stdint.h>

/* As in a reproducible build, the time and date are empty. */
typedef struct {
    uint32_t magic_word, secure_version;
    char version[32], project_name[32], time[16], date[16], idf_ver[32];
    uint8_t app_elf_sha256[32];
} esp_app_desc_t;

const esp_app_desc_t *esp_app_get_description(void);
