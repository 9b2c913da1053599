/* Loading the sanitizers costs more than most boots do, so a process does it once and is copied for each boot.
 * chip/spawner.go asks for the copies. No code of the firmware's runs before the copy has been made, and sealed. */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "port.h"

enum { REQUESTS = FROM_CHIP };

static const int wanted[] = {FROM_CHIP, TO_CHIP, STDERR_FILENO};

/* await_request takes a file for each of the wanted descriptors. */
static bool await_request(int files[]) {
    char byte = 0;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof wanted)];
    struct iovec data = {.iov_base = &byte, .iov_len = 1};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
    message.msg_control = control;
    message.msg_controllen = sizeof control;
    if (recvmsg(REQUESTS, &message, 0) != 1) {
        return false;
    }
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (rights == NULL || rights->cmsg_len != CMSG_LEN(sizeof wanted)) {
        return false;
    }
    memcpy(files, CMSG_DATA(rights), sizeof wanted);
    return true;
}

/* close_inherited closes the files that whoever started the harness had left open, as the seal lets any be written. */
static void close_inherited(void) {
#ifdef SYS_close_range
    if (syscall(SYS_close_range, TO_CHIP + 1, ~0U, 0) == 0) {
        return;
    }
#endif
    for (int file = TO_CHIP + 1; file < FD_SETSIZE; file++) {
        close(file);
    }
}

void spawn_copies(void) {
    close_inherited();
    dup2(REQUESTS, TO_CHIP); /* so that no file arrives where another is wanted */
    for (int files[PORT_COUNT(wanted)]; await_request(files);) {
        /* The copy is the chip's own child, so the chip sees how it ends. */
        long copy = syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0L, 0L, 0L, 0L);
        int32_t answer = copy < 0 ? -errno : (int32_t)copy;
        for (size_t i = 0; i < PORT_COUNT(wanted); i++) {
            if (copy == 0 && dup2(files[i], wanted[i]) < 0) {
                _exit(1);
            }
            close(files[i]);
        }
        if (copy == 0) {
            return;
        }
        if (write(REQUESTS, &answer, sizeof answer) != sizeof answer) {
            break;
        }
    }
    _exit(0);
}
