// Include this in any one file of a program to record it.
#pragma once

#include <phasetrace/runtime/autostart/recording.hpp>
