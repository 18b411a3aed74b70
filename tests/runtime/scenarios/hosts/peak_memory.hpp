// How a scenario tells the test its memory use.
#pragma once

#include <fstream>
#include <iostream>
#include <string>

/// In kilobytes.
inline void print_peak_memory() {
  std::ifstream status{"/proc/self/status"};
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  status >> word;
  std::cout << word;
}
