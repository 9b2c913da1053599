/* The host's declarations serve for lwIP's. The build leads the calls to src/socket.c. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "freertos/FreeRTOS.h"
#include "lwip/inet.h"

#define closesocket close
