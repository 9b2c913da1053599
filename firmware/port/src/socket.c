/* lwIP's sockets, for TCP clients. Their buffers are in package chip. A UDP socket has nobody to talk to. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "lwip/netdb.h"
#include "network.h"

/* Descriptors end at the chip's FD_SETSIZE. */
enum { END_FD = 64, FIRST_FD = END_FD - CONFIG_LWIP_MAX_SOCKETS };
enum { SOCKET_BYTES = 320, WINDOW = 5760 };
/* A wait is in nanoseconds. */
enum { NO_WAIT = 0, FOR_EVER = -1 };

static struct socket {
    /* memory is NULL while the descriptor is free. */
    void *memory;
    bool nonblocking;
    /* Zero waits for ever. */
    int64_t receive_timeout, send_timeout;
    /* What has been read ahead. It saves a call for each of a packet's fields. */
    char ahead[WINDOW];
    size_t held;
} sockets[CONFIG_LWIP_MAX_SOCKETS];

static int fail(int error) {
    errno = error;
    return -1;
}

static struct socket *find(int fd) {
    return fd >= FIRST_FD && fd < END_FD && sockets[fd - FIRST_FD].memory != NULL ? &sockets[fd - FIRST_FD] : NULL;
}

static int64_t wait_of(const struct socket *socket, int flags, int64_t timeout) {
    if (socket->nonblocking || (flags & MSG_DONTWAIT) != 0) {
        return NO_WAIT;
    }
    return timeout > 0 ? timeout : FOR_EVER;
}

static int64_t nanoseconds(const struct timeval *time) {
    return time->tv_sec * PORT_SECOND + time->tv_usec * PORT_MICROSECOND;
}

int sealed_socket(int family, int type, int protocol) {
    (void)protocol;
    netif_require();
    if (family != AF_INET) {
        return fail(EAFNOSUPPORT);
    }
    if (type != SOCK_STREAM && type != SOCK_DGRAM) {
        return fail(EINVAL);
    }
    void *memory = sealed_malloc(SOCKET_BYTES);
    if (memory == NULL) {
        return fail(ENOBUFS);
    }
    for (int fd = FIRST_FD; fd < END_FD; fd++) {
        if (find(fd) == NULL) {
            sockets[fd - FIRST_FD] = (struct socket){.memory = memory};
            CHIP_POST("socket.open", .arg = {fd, type == SOCK_DGRAM});
            return fd;
        }
    }
    sealed_free(memory);
    return fail(ENFILE);
}

int sealed_close(int fd) {
    struct socket *socket = find(fd);
    if (socket == NULL) {
        return fail(EBADF);
    }
    void *memory = socket->memory;
    socket->memory = NULL;
    CHIP_POST("socket.close", .arg = {fd});
    sealed_free(memory);
    return 0;
}

static ssize_t result(struct chip_answer answer) { return answer.status != 0 ? fail(answer.status) : answer.value[0]; }

int sealed_shutdown(int fd, int how) {
    if (how == SHUT_WR) {
        return fail(EOPNOTSUPP); /* a connection cannot be half closed here */
    }
    return (int)result(CHIP_ASK("socket.shutdown", .arg = {fd}));
}

int sealed_bind(int fd, const struct sockaddr *address, socklen_t size) {
    if (find(fd) == NULL) {
        return fail(EBADF);
    }
    return address != NULL && size >= sizeof(struct sockaddr_in) ? 0 : fail(EIO);
}

int sealed_connect(int fd, const struct sockaddr *address, socklen_t size) {
    const struct socket *socket = find(fd);
    if (socket == NULL) {
        return fail(EBADF);
    }
    if (address == NULL || size < sizeof(struct sockaddr_in) || address->sa_family != AF_INET) {
        return fail(EIO);
    }
    port_sync();
    const struct sockaddr_in *peer = (const struct sockaddr_in *)address;
    uint32_t host = ntohl(peer->sin_addr.s_addr);
    return (int)result(CHIP_ASK("socket.connect", .arg = {fd, wait_of(socket, 0, 0), host, ntohs(peer->sin_port)}));
}

static ssize_t transmit(int fd, const char *data, size_t size, int64_t wait) {
    port_sync();
    return result(CHIP_ASK("socket.send", .arg = {fd, wait}, .data = data, .size = size));
}

bool socket_send_all(int fd, const void *data, size_t size, int timeout_ms) {
    return size == 0 ||
           transmit(fd, data, size, timeout_ms > 0 ? timeout_ms * PORT_MILLISECOND : FOR_EVER) == (ssize_t)size;
}

ssize_t sealed_send(int fd, const void *data, size_t size, int flags) {
    const struct socket *socket = find(fd);
    return socket != NULL ? transmit(fd, data, size, wait_of(socket, flags, socket->send_timeout)) : fail(EBADF);
}

ssize_t sealed_sendto(int fd, const void *data, size_t size, int flags, const struct sockaddr *to, socklen_t to_size) {
    (void)to, (void)to_size; /* TCP ignores the address, and UDP has no route to it */
    return sealed_send(fd, data, size, flags);
}

/* lwIP has no MSG_WAITALL: it returns what has arrived. */
ssize_t sealed_recv(int fd, void *into, size_t room, int flags) {
    port_sync();
    struct socket *socket = find(fd);
    if (socket == NULL) {
        return fail(EBADF);
    }
    size_t held = socket->held;
    if (held < room || held == 0) { /* lwIP waits even if there is no room */
        int64_t wait = held > 0 ? NO_WAIT : wait_of(socket, flags, socket->receive_timeout);
        struct chip_answer more = {.status = EAGAIN};
        if (wait != NO_WAIT || !chip_socket_is_quiet(fd)) {
            more = CHIP_ASK("socket.receive", .arg = {fd, wait, (int64_t)(WINDOW - held)}, .into = socket->ahead + held,
                            .room = WINDOW - held);
        } else {
            port_hold(port_now()); /* as the chip's answer would, so that asking changes no schedule */
        }
        held += more.size;
        if (held == 0) {
            return result(more);
        }
    }
    size_t count = held < room ? held : room;
    size_t taken = (flags & MSG_PEEK) != 0 ? 0 : count;
    memcpy(into, socket->ahead, count);
    socket->held = held - taken;
    memmove(socket->ahead, socket->ahead + taken, socket->held);
    return (ssize_t)count;
}

ssize_t sealed_recvfrom(int fd, void *into, size_t room, int flags, struct sockaddr *from, socklen_t *from_size) {
    if (from != NULL && from_size != NULL) {
        memset(from, 0, *from_size);
    }
    return sealed_recv(fd, into, room, flags);
}

ssize_t sealed_read(int fd, void *into, size_t room) { return sealed_recv(fd, into, room, 0); }

ssize_t sealed_write(int fd, const void *data, size_t size) {
    if (fd != STDOUT_FILENO && fd != STDERR_FILENO) {
        return sealed_send(fd, data, size, 0);
    }
    size_t written = fwrite(data, 1, size, stdout);
    (void)fflush(stdout);
    return (ssize_t)written;
}

int sealed_fcntl(int fd, int command, ...) {
    struct socket *socket = find(fd);
    if (socket == NULL) {
        return fail(EBADF);
    }
    if (command == F_GETFL) {
        return O_RDWR | (socket->nonblocking ? O_NONBLOCK : 0);
    }
    if (command != F_SETFL) {
        return fail(ENOSYS);
    }
    va_list arguments;
    va_start(arguments, command);
    socket->nonblocking = (va_arg(arguments, int) & O_NONBLOCK) != 0;
    va_end(arguments);
    return 0;
}

static bool has_no_effect(int level, int option) {
    if (level == IPPROTO_TCP) {
        return option == TCP_NODELAY || option == TCP_KEEPIDLE || option == TCP_KEEPINTVL || option == TCP_KEEPCNT;
    }
    return level == SOL_SOCKET && (option == SO_REUSEADDR || option == SO_KEEPALIVE || option == SO_BROADCAST);
}

int sealed_setsockopt(int fd, int level, int option, const void *value, socklen_t size) {
    struct socket *socket = find(fd);
    if (socket == NULL || value == NULL) {
        return fail(socket == NULL ? EBADF : EFAULT);
    }
    if (level != SOL_SOCKET || (option != SO_RCVTIMEO && option != SO_SNDTIMEO)) {
        return has_no_effect(level, option) ? 0 : fail(ENOPROTOOPT);
    }
    if (size < sizeof(struct timeval)) {
        return fail(EINVAL);
    }
    /* lwIP keeps whole milliseconds. */
    *(option == SO_RCVTIMEO ? &socket->receive_timeout : &socket->send_timeout) =
        nanoseconds(value) / PORT_MILLISECOND * PORT_MILLISECOND;
    return 0;
}

int sealed_getsockopt(int fd, int level, int option, void *value, socklen_t *size) {
    if (level != SOL_SOCKET || option != SO_ERROR) {
        return fail(ENOPROTOOPT);
    }
    if (value == NULL || size == NULL || *size < sizeof(int)) {
        return fail(EINVAL);
    }
    struct chip_answer answer = CHIP_ASK("socket.error", .arg = {fd});
    *(int *)value = (int)answer.value[0];
    return answer.status != 0 ? fail(answer.status) : 0;
}

static int64_t holding_data(void) {
    uint64_t mask = 0;
    for (int fd = FIRST_FD; fd < END_FD; fd++) {
        mask |= (uint64_t)(find(fd) != NULL && find(fd)->held > 0) << (unsigned)fd;
    }
    return (int64_t)mask;
}

int sealed_select(int count, fd_set *readable, fd_set *writable, fd_set *failed, struct timeval *timeout) {
    if (count < 0 || count > END_FD) {
        return fail(EINVAL);
    }
    fd_set *sets[] = {readable, writable, failed};
    uint64_t masks[PORT_COUNT(sets)] = {0};
    for (size_t i = 0; i < PORT_COUNT(sets); i++) {
        for (int fd = 0; sets[i] != NULL && fd < count; fd++) {
            masks[i] |= (uint64_t)(FD_ISSET(fd, sets[i]) != 0) << (unsigned)fd;
        }
    }
    port_sync();
    struct chip_answer ready =
        CHIP_ASK("socket.select", .arg = {timeout != NULL ? nanoseconds(timeout) : FOR_EVER, (int64_t)masks[0],
                                          (int64_t)masks[1], (int64_t)masks[2], holding_data()});
    for (size_t i = 0; ready.status == 0 && i < PORT_COUNT(sets); i++) {
        for (int fd = 0; sets[i] != NULL && fd < count; fd++) {
            if (((uint64_t)ready.value[1 + i] >> (unsigned)fd & 1U) == 0) {
                FD_CLR(fd, sets[i]);
            }
        }
    }
    return (int)result(ready);
}

int sealed_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
    netif_require();
    *found = NULL;
    if (name == NULL) {
        return EAI_NONAME;
    }
    if (hints != NULL && hints->ai_family != AF_UNSPEC && hints->ai_family != AF_INET) {
        return EAI_FAMILY;
    }
    long port = service != NULL ? strtol(service, NULL, 10) : 0;
    if (service != NULL && (port <= 0 || port > UINT16_MAX)) {
        return EAI_SERVICE;
    }
    struct chip_answer host = CHIP_ASK("socket.resolve", .text = {name});
    port_sync();
    if (host.status != 0) {
        return EAI_FAIL;
    }
    struct {
        struct addrinfo info;
        struct sockaddr_in address;
    } *entry = sealed_malloc(sizeof *entry);
    if (entry == NULL) {
        return EAI_MEMORY;
    }
    entry->address = (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr = {htonl((uint32_t)host.value[0])}};
    entry->info = (struct addrinfo){.ai_family = AF_INET,
                                    .ai_socktype = hints != NULL ? hints->ai_socktype : 0,
                                    .ai_protocol = hints != NULL ? hints->ai_protocol : 0,
                                    .ai_addr = (struct sockaddr *)&entry->address,
                                    .ai_addrlen = sizeof entry->address};
    *found = &entry->info;
    return 0;
}

void sealed_freeaddrinfo(struct addrinfo *found) { sealed_free(found); }
