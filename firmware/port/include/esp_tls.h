#pragma once

#include "esp_err.h"
#include "lwip/sockets.h"

#define ESP_ERR_ESP_TLS_CANNOT_RESOLVE_HOSTNAME 0x8001
#define ESP_ERR_ESP_TLS_CANNOT_CREATE_SOCKET 0x8002
#define ESP_ERR_ESP_TLS_FAILED_CONNECT_TO_HOST 0x8004
#define ESP_TLS_ERR_SSL_WANT_READ (-0x6900)
#define ESP_TLS_ERR_SSL_WANT_WRITE (-0x6880)

typedef struct esp_tls esp_tls_t;
typedef enum { ESP_TLS_INIT, ESP_TLS_CONNECTING, ESP_TLS_HANDSHAKE, ESP_TLS_FAIL, ESP_TLS_DONE } esp_tls_conn_state_t;

typedef struct {
    int timeout_ms;
    const char *common_name;
    bool skip_common_name;
    esp_err_t (*crt_bundle_attach)(void *config);
} esp_tls_cfg_t;

esp_tls_t *esp_tls_init(void);
esp_err_t esp_tls_set_conn_sockfd(esp_tls_t *tls, int fd);
esp_err_t esp_tls_set_conn_state(esp_tls_t *tls, esp_tls_conn_state_t state);
int esp_tls_conn_new_sync(const char *host, int length, int port, const esp_tls_cfg_t *config, esp_tls_t *tls);
ssize_t esp_tls_conn_read(esp_tls_t *tls, void *into, size_t room);
ssize_t esp_tls_conn_write(esp_tls_t *tls, const void *data, size_t size);
int esp_tls_conn_destroy(esp_tls_t *tls);
