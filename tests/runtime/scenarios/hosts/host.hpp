// What the hosts need of the system, on Linux and on Windows.
#pragma once

#include <csignal>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <iostream>
#include <string>

#ifdef _WIN32
#include <windows.h>

#include <psapi.h>

/// In kilobytes.
inline void print_peak_memory() {
  PROCESS_MEMORY_COUNTERS used{};
  GetProcessMemoryInfo(GetCurrentProcess(), &used, sizeof used);
  std::cout << used.PeakWorkingSetSize / 1024;
}

inline void kill_this_process() { TerminateProcess(GetCurrentProcess(), 128 + 9); }

inline void touch_megabytes(std::size_t count, bool keep) {
  void* pages = VirtualAlloc(nullptr, count << 20U, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
  std::memset(pages, 1, count << 20U);
  if (!keep)
    VirtualFree(pages, 0, MEM_RELEASE);
}

inline volatile std::uint64_t* map_counter(const char* path) {
  const HANDLE file = CreateFileA(path, GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING, 0, nullptr);
  return static_cast<volatile std::uint64_t*>(MapViewOfFile(
      CreateFileMappingA(file, nullptr, PAGE_READWRITE, 0, 0, nullptr), FILE_MAP_WRITE, 0, 0, 8));
}

#else
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/// In kilobytes.
inline void print_peak_memory() {
  std::ifstream status{"/proc/self/status"};
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  status >> word;
  std::cout << word;
}

inline void kill_this_process() { std::raise(SIGKILL); }

inline void touch_megabytes(std::size_t count, bool keep) {
  void* pages = mmap(nullptr, count << 20U, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::memset(pages, 1, count << 20U);
  if (!keep)
    munmap(pages, count << 20U);
}

inline volatile std::uint64_t* map_counter(const char* path) {
  return static_cast<volatile std::uint64_t*>(
      mmap(nullptr, 8, PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0));
}
#endif
