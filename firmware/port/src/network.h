/* What the network's files share. */
#pragma once

#include <sys/types.h>

#include "esp_event.h"
#include "port.h"

/* ---- Event handlers (event.c) ---- */

struct event_handler;
/* event_listen adds a handler to a list, and returns NULL if there is no memory. */
struct event_handler *event_listen(struct event_handler **list, esp_event_base_t base, int32_t id,
                                   esp_event_handler_t function, void *argument);
void event_dispatch(struct event_handler *list, esp_event_base_t base, int32_t id, void *data);
void event_forget(struct event_handler **list);

/* ---- The radio (netif.c, espnow.c) ---- */

/* netif_require fails as lwIP does when it is used before esp_netif_init. */
void netif_require(void);
/* netif_station_changed gives the station its address, or takes it. */
void netif_station_changed(bool joined);
void espnow_sent(uint8_t *address, bool delivered);

/* ---- Sockets (socket.c) ---- */

int sealed_socket(int family, int type, int protocol);
int sealed_close(int fd);
ssize_t sealed_send(int fd, const void *data, size_t size, int flags);
ssize_t sealed_recv(int fd, void *into, size_t room, int flags);
/* socket_send_all waits for room for up to a timeout, or for ever if that is zero. */
bool socket_send_all(int fd, const void *data, size_t size, int timeout_ms);

/* ---- The connection under an HTTP or WebSocket client (transport.c) ---- */

struct url {
    /* scheme owns the memory of all four. The authority is what the Host header says. */
    char *scheme, *host, *authority, *target;
};

/* url_parse resolves text against base, which may be NULL. */
bool url_parse(struct url *url, const char *text, const char *base);

struct transport {
    /* fd is zero while it is closed. */
    int fd;
    void *session;
};

enum security { PLAIN, VERIFIED, UNVERIFIED };

/* transport_open leaves what arrives for package chip to parse. */
bool transport_open(struct transport *transport, const struct url *url, enum security security, int timeout_ms);
void transport_close(struct transport *transport);

static inline int or_default(int value, int otherwise) { return value > 0 ? value : otherwise; }
