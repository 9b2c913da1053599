/* Mounting SPIFFS, and the C library's calls on names and folders. file.c has those on open files. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "esp_log.h"
#include "esp_spiffs.h"
#include "port.h"

/* What ESP-IDF takes from the heap. */
enum { MOUNT_BYTES = 800, BYTES_PER_FILE = 324 };

static void *mount;
static bool labelled;

/* A file system is found only by the label that it was mounted with. */
bool esp_spiffs_mounted(const char *label) {
    return mount != NULL && (label == NULL ? !labelled : labelled && strcmp(label, "spiffs") == 0);
}

esp_err_t esp_vfs_spiffs_register(const esp_vfs_spiffs_conf_t *config) {
    const char *label = config->partition_label;
    if (label != NULL && strcmp(label, "spiffs") != 0) {
        ESP_LOGE("SPIFFS", "spiffs partition could not be found");
        return ESP_ERR_NOT_FOUND;
    }
    if (mount != NULL) {
        return ESP_ERR_INVALID_STATE;
    }
    mount = sealed_malloc(MOUNT_BYTES + config->max_files * BYTES_PER_FILE);
    if (mount == NULL) {
        return ESP_ERR_NO_MEM;
    }
    labelled = label != NULL;
    CHIP_POST("spiffs.mount", .text = {config->base_path},
              .arg = {(int64_t)config->max_files, CONFIG_SPIFFS_OBJ_NAME_LEN});
    return ESP_OK;
}

esp_err_t esp_spiffs_check(const char *label) { return esp_spiffs_mounted(label) ? ESP_OK : ESP_ERR_INVALID_STATE; }

esp_err_t esp_vfs_spiffs_unregister(const char *label) {
    if (!esp_spiffs_mounted(label)) {
        return ESP_ERR_INVALID_STATE;
    }
    CHIP_POST("spiffs.mount", .text = {""});
    sealed_free(mount);
    mount = NULL;
    return ESP_OK;
}

esp_err_t esp_spiffs_info(const char *label, size_t *total, size_t *used) {
    if (!esp_spiffs_mounted(label)) {
        return ESP_ERR_INVALID_STATE;
    }
    struct chip_answer info = CHIP_ASK("spiffs.info");
    *total = (size_t)info.value[0];
    *used = (size_t)info.value[1];
    return ESP_OK;
}

esp_err_t esp_spiffs_format(const char *label) {
    if (label != NULL && strcmp(label, "spiffs") != 0) {
        return ESP_ERR_NOT_FOUND;
    }
    return CHIP_ASK("spiffs.format").status;
}

/* posix turns an answer into 0, or -1 and errno. */
static int posix(struct chip_answer answer) {
    if (answer.status == 0) {
        return 0;
    }
    errno = answer.status;
    return -1;
}

int sealed_stat(const char *path, struct stat *info) {
    port_sync();
    struct chip_answer file = CHIP_ASK("spiffs.stat", .text = {path});
    if (file.status == 0) {
        *info = (struct stat){.st_mode = S_IFREG | ACCESSPERMS, .st_size = file.value[0], .st_mtime = file.value[1]};
    }
    return posix(file);
}

int sealed_access(const char *path, int mode) {
    (void)mode;
    return sealed_stat(path, &(struct stat){0});
}

int sealed_unlink(const char *path) {
    port_sync();
    return posix(CHIP_ASK("spiffs.remove", .text = {path}));
}

int sealed_remove(const char *path) { return sealed_unlink(path); }

int sealed_rename(const char *from, const char *to) {
    port_sync();
    return posix(CHIP_ASK("spiffs.rename", .text = {from, to}));
}

int sealed_mkdir(const char *path, mode_t mode) {
    (void)mode;
    return posix(CHIP_ASK("spiffs.mkdir", .text = {path}));
}

int sealed_rmdir(const char *path) { return sealed_mkdir(path, 0); }

/* A folder holds the names that it had when it was opened, outside the firmware's heap. */
struct folder {
    char *names;
    size_t size, next;
    struct dirent entry;
};

struct folder *sealed_opendir(const char *path) {
    port_sync();
    struct chip_answer list = CHIP_ASK("spiffs.list", .text = {path});
    struct folder *folder = posix(list) == 0 ? sealed_calloc(1, sizeof *folder) : NULL;
    if (folder != NULL) {
        folder->names = malloc(list.size + 1);
        folder->size = CHIP_ASK("spiffs.list", .text = {path}, .into = folder->names, .room = list.size).size;
    }
    return folder;
}

struct dirent *sealed_readdir(struct folder *folder) {
    if (folder->next == folder->size) {
        return NULL;
    }
    folder->entry.d_type = DT_REG;
    folder->next += strlcpy(folder->entry.d_name, folder->names + folder->next, sizeof folder->entry.d_name) + 1;
    return &folder->entry;
}

void sealed_rewinddir(struct folder *folder) { folder->next = 0; }

int sealed_closedir(struct folder *folder) {
    free(folder->names);
    sealed_free(folder);
    return 0;
}
