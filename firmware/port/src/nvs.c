/* NVS: its handles are here, and its entries in the chip's flash. */
#include <string.h>

#include "nvs_flash.h"
#include "port.h"

PORT_ERRORS(PORT_ERROR(ESP_ERR_NVS_NOT_INITIALIZED), PORT_ERROR(ESP_ERR_NVS_NOT_FOUND),
            PORT_ERROR(ESP_ERR_NVS_TYPE_MISMATCH), PORT_ERROR(ESP_ERR_NVS_READ_ONLY),
            PORT_ERROR(ESP_ERR_NVS_NOT_ENOUGH_SPACE), PORT_ERROR(ESP_ERR_NVS_INVALID_NAME),
            PORT_ERROR(ESP_ERR_NVS_INVALID_HANDLE), PORT_ERROR(ESP_ERR_NVS_KEY_TOO_LONG),
            PORT_ERROR(ESP_ERR_NVS_INVALID_LENGTH), PORT_ERROR(ESP_ERR_NVS_NO_FREE_PAGES),
            PORT_ERROR(ESP_ERR_NVS_VALUE_TOO_LONG), PORT_ERROR(ESP_ERR_NVS_NEW_VERSION_FOUND));

enum { TYPE_UNSIGNED = 0x00, TYPE_SIGNED = 0x10, TYPE_STRING = 0x21, TYPE_BLOB = 0x42 };

static struct handle {
    struct handle *next;
    nvs_handle_t id;
    bool writable;
    char name[NVS_KEY_NAME_MAX_SIZE];
} * handles;
static nvs_handle_t last_id;
static bool ready;

esp_err_t nvs_flash_init(void) {
    ready = true;
    return ESP_OK;
}

esp_err_t nvs_flash_deinit(void) {
    if (!ready) {
        return ESP_ERR_NVS_NOT_INITIALIZED;
    }
    while (handles != NULL) {
        nvs_close(handles->id);
    }
    ready = false;
    return ESP_OK;
}

esp_err_t nvs_flash_erase(void) {
    (void)nvs_flash_deinit();
    return CHIP_ASK("nvs.erase_flash").status;
}

esp_err_t nvs_open(const char *name, nvs_open_mode_t mode, nvs_handle_t *handle) {
    if (!ready) {
        return ESP_ERR_NVS_NOT_INITIALIZED;
    }
    esp_err_t err = CHIP_ASK("nvs.open", .text = {name}, .arg = {mode}).status;
    if (err != ESP_OK) {
        return err;
    }
    struct handle *opened = sealed_malloc(sizeof *opened);
    if (opened == NULL) {
        return ESP_ERR_NO_MEM;
    }
    *opened = (struct handle){.next = handles, .id = ++last_id, .writable = mode == NVS_READWRITE};
    strlcpy(opened->name, name, sizeof opened->name);
    handles = opened;
    *handle = opened->id;
    return ESP_OK;
}

/* link_to returns the pointer to a handle, which is NULL if it is not open. */
static struct handle **link_to(nvs_handle_t id) {
    struct handle **link = &handles;
    while (*link != NULL && (*link)->id != id) {
        link = &(*link)->next;
    }
    return link;
}

void nvs_close(nvs_handle_t handle) {
    struct handle **link = link_to(handle);
    struct handle *closed = *link;
    if (closed != NULL) {
        *link = closed->next;
        sealed_free(closed);
    }
}

/* As on the chip, each change is in the flash before its commit. */
esp_err_t nvs_commit(nvs_handle_t handle) { return *link_to(handle) != NULL ? ESP_OK : ESP_ERR_NVS_INVALID_HANDLE; }

static esp_err_t change(const char *call, nvs_handle_t id, const char *key, int type, const void *value, size_t size) {
    const struct handle *handle = *link_to(id);
    if (handle == NULL) {
        return ESP_ERR_NVS_INVALID_HANDLE;
    }
    if (!handle->writable) {
        return ESP_ERR_NVS_READ_ONLY;
    }
    return CHIP_ASK(call, .text = {handle->name, key}, .arg = {type}, .data = value, .size = size).status;
}

esp_err_t nvs_erase_key(nvs_handle_t handle, const char *key) {
    return change("nvs.erase_key", handle, key, 0, NULL, 0);
}

esp_err_t nvs_erase_all(nvs_handle_t handle) { return change("nvs.erase_namespace", handle, NULL, 0, NULL, 0); }

/* get leaves the value alone unless all of it fits. */
static esp_err_t get(nvs_handle_t id, const char *key, int type, void *value, size_t *size) {
    const struct handle *handle = *link_to(id);
    if (handle == NULL) {
        return ESP_ERR_NVS_INVALID_HANDLE;
    }
    struct chip_answer found = CHIP_ASK("nvs.get", .text = {handle->name, key}, .arg = {type});
    if (found.status != ESP_OK) {
        return found.status;
    }
    if (size == NULL) {
        return ESP_ERR_NVS_INVALID_LENGTH;
    }
    size_t room = *size;
    *size = found.size;
    if (value == NULL) {
        return ESP_OK;
    }
    if (room < found.size) {
        return ESP_ERR_NVS_INVALID_LENGTH;
    }
    return CHIP_ASK("nvs.get", .text = {handle->name, key}, .arg = {type}, .into = value, .room = room).status;
}

esp_err_t nvs_set_str(nvs_handle_t handle, const char *key, const char *value) {
    return change("nvs.set", handle, key, TYPE_STRING, value, strlen(value) + 1);
}

esp_err_t nvs_get_str(nvs_handle_t handle, const char *key, char *value, size_t *size) {
    return get(handle, key, TYPE_STRING, value, size);
}

esp_err_t nvs_set_blob(nvs_handle_t handle, const char *key, const void *value, size_t size) {
    return change("nvs.set", handle, key, TYPE_BLOB, value, size);
}

esp_err_t nvs_get_blob(nvs_handle_t handle, const char *key, void *value, size_t *size) {
    return get(handle, key, TYPE_BLOB, value, size);
}

/* An integer's type is its sign and its size. */
#define INTEGER(suffix, type, sign)                                                                                    \
    esp_err_t nvs_set_##suffix(nvs_handle_t handle, const char *key, type value) {                                     \
        return change("nvs.set", handle, key, (sign) + sizeof value, &value, sizeof value);                            \
    }                                                                                                                  \
    esp_err_t nvs_get_##suffix(nvs_handle_t handle, const char *key, __typeof__(type) *value) {                        \
        return get(handle, key, (sign) + sizeof *value, value, &(size_t){sizeof *value});                              \
    }

INTEGER(u8, uint8_t, TYPE_UNSIGNED)
INTEGER(i8, int8_t, TYPE_SIGNED)
INTEGER(u16, uint16_t, TYPE_UNSIGNED)
INTEGER(i16, int16_t, TYPE_SIGNED)
INTEGER(u32, uint32_t, TYPE_UNSIGNED)
INTEGER(i32, int32_t, TYPE_SIGNED)
INTEGER(u64, uint64_t, TYPE_UNSIGNED)
INTEGER(i64, int64_t, TYPE_SIGNED)
