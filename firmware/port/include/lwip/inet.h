#pragma once

#include <arpa/inet.h>
#include <netinet/in.h>
