#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"
#include "esp_spiffs.h"
#include "esp_system.h"

#define CHECK_FAILS(failure, error) (errno = 0, CHECK(failure), CHECK_EQUAL(errno, error))

enum { MAX_FILES = 3 };

static char text[512];

static void put(const char *path, const char *mode, const char *content) {
    FILE *file = fopen(path, mode);
    CHECK(fputs(content, file) >= 0);
    CHECK_EQUAL(fclose(file), 0);
}

static const char *get(const char *path) {
    FILE *file = fopen(path, "r");
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

static const char *list(const char *path) {
    DIR *folder = opendir(path);
    text[0] = '\0';
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        CHECK_EQUAL(entry->d_type, DT_REG);
        strlcat(text, entry->d_name, sizeof text);
        strlcat(text, ";", sizeof text);
    }
    closedir(folder);
    return text;
}

static void mounting(void) {
    size_t total = 0;
    size_t used = 0;
    esp_vfs_spiffs_conf_t config = {.base_path = "/spiffs", .partition_label = "other", .max_files = MAX_FILES};
    CHECK_FAILS(fopen("/spiffs/seed/a.md", "r") == NULL, ENOENT);
    CHECK_EQUAL(esp_spiffs_info(NULL, &total, &used), ESP_ERR_INVALID_STATE);
    CHECK_EQUAL(esp_vfs_spiffs_register(&config), ESP_ERR_NOT_FOUND);
    config.partition_label = NULL;
    CHECK_EQUAL(esp_vfs_spiffs_register(&config), ESP_OK);
    CHECK_EQUAL(esp_vfs_spiffs_register(&config), ESP_ERR_INVALID_STATE);
    CHECK_EQUAL(esp_spiffs_info(NULL, &total, &used), ESP_OK);
    CHECK_EQUAL(total, 3848081);
    CHECK_EQUAL(used, 2 * 251);
}

static void streams(void) {
    put("/spiffs/seed/a.md", "a", " more");
    put("/spiffs/seed/a.md", "r+", "S");
    CHECK(strcmp(get("/spiffs/seed/a.md"), "Seed more") == 0);

    FILE *file = fopen("/spiffs/seed/a.md", "a");
    CHECK_EQUAL(ftell(file), 9);
    fclose(file);
    file = fopen("/spiffs/seed/a.md", "r");
    CHECK(fseek(file, -4, SEEK_END) == 0 && ftell(file) == 5 && fgetc(file) == 'm');
    CHECK_FAILS(fseek(file, 10, SEEK_SET) != 0, EIO);
    CHECK_EQUAL(fputc('x', file), EOF);
    fclose(file);

    put("/spiffs/seed/a.md", "w", "new");
    struct stat info;
    CHECK(stat("/spiffs/seed/a.md", &info) == 0 && S_ISREG(info.st_mode) && info.st_size == 3);
    CHECK_FAILS(fopen("/spiffs/seed/a.md", "wx") == NULL, EEXIST);
    CHECK_FAILS(fopen("/spiffs/absent", "r+") == NULL, ENOENT);
}

static void names(void) {
    put("/spiffs/seed/../b", "w", "b");
    put("/spiffs/seed", "w", "c");
    CHECK(strcmp(list("/spiffs"), "seed/a.md;seed/../b;seed;") == 0);
    CHECK(strcmp(list("/spiffs/SEED"), "a.md;../b;") == 0);
    CHECK(strcmp(list("/spiffs/seed/"), "") == 0);
    CHECK_FAILS(access("/spiffs/b", F_OK) != 0, ENOENT);
    CHECK_FAILS(access("/spiffs", F_OK) != 0, ENOENT);
    CHECK_FAILS(opendir("/spiffsx") == NULL, ENOENT);
    CHECK_FAILS(fopen("/outside", "w") == NULL, ENOENT);
    CHECK_FAILS(mkdir("/spiffs/folder", 0) != 0, ENOTSUP);

    put("/spiffs/123456789012345678901234567890", "w", "");
    CHECK_FAILS(fopen("/spiffs/1234567890123456789012345678901", "w") == NULL, ENAMETOOLONG);

    CHECK_FAILS(rename("/spiffs/seed", "/spiffs/seed/a.md") != 0, EIO);
    CHECK_EQUAL(remove("/spiffs/seed/a.md"), 0);
    CHECK_EQUAL(rename("/spiffs/seed", "/spiffs/seed/a.md"), 0);
    CHECK(strcmp(get("/spiffs/seed/a.md"), "c") == 0);
    CHECK_FAILS(unlink("/spiffs/seed") != 0, ENOENT);
}

static void descriptors(void) {
    uint32_t heap = esp_get_free_heap_size();
    FILE *files[MAX_FILES];
    for (int i = 0; i < MAX_FILES; i++) {
        files[i] = fopen("/spiffs/shared", "a");
    }
    CHECK(esp_get_free_heap_size() < heap);
    CHECK_FAILS(fopen("/spiffs/shared", "r") == NULL, EIO);
    CHECK_FAILS(remove("/spiffs/shared") != 0, EIO);
    fclose(files[2]);
    CHECK_EQUAL(remove("/spiffs/shared"), 0);
    fputs("lost", files[1]);
    CHECK_FAILS(fclose(files[1]) != 0, EIO);
    fclose(files[0]);
    CHECK_EQUAL(esp_get_free_heap_size(), heap);
}

static void capacity(void) {
    static char block[64 << 10];
    FILE *file = fopen("/spiffs/large", "w");
    int blocks = 0;
    while (blocks < 100 && fwrite(block, sizeof block, 1, file) == 1) {
        blocks++;
    }
    CHECK_EQUAL(errno, ENOSPC);
    CHECK_EQUAL(blocks, 58);
    fclose(file);
    CHECK_EQUAL(esp_spiffs_format(NULL), ESP_OK);
    CHECK(strcmp(list("/spiffs"), "") == 0);
}

void app_main(void) {
    mounting();
    streams();
    names();
    descriptors();
    capacity();
    DONE();
}
