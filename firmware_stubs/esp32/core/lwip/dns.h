#pragma once
#include "lwip/tcp.h"
