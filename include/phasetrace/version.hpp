// The release that these headers belong to. The build reads its version from here.
#pragma once

#define PHASETRACE_VERSION_MAJOR 1
#define PHASETRACE_VERSION_MINOR 1
#define PHASETRACE_VERSION_PATCH 0
