// The parts of spdlog that the library uses. None of them touches its registry, which is destroyed at exit.
#pragma once

// spdlog does not detect a build without exceptions, and its headers then need this macro to compile.
#if !defined(__cpp_exceptions) && !defined(SPDLOG_NO_EXCEPTIONS)
#define SPDLOG_NO_EXCEPTIONS
#endif

#include <spdlog/logger.h>
#include <spdlog/sinks/sink.h>
