// Loading a shared library or a DLL, and being one.
#pragma once

#include <cstdlib>

#ifdef _WIN32
#include <windows.h>
#define PLUGIN_FUNCTION extern "C" __declspec(dllexport)
#else
#include <dlfcn.h>
#define PLUGIN_FUNCTION extern "C" __attribute__((visibility("default")))
#endif

namespace test {

/// It stays loaded until `unload`, which returns whether it is gone.
class plugin {
public:
#ifdef _WIN32
  explicit plugin(const char* path) : path_{path}, handle_{LoadLibraryA(path)} {}
  bool unload() const {
    HMODULE still = nullptr;
    FreeLibrary(static_cast<HMODULE>(handle_));
    return GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, static_cast<const char*>(handle_),
                              &still) == 0;
  }
#else
  explicit plugin(const char* path) : path_{path}, handle_{dlopen(path, RTLD_NOW | RTLD_LOCAL)} {}
  bool unload() const {
    dlclose(handle_);
    return dlopen(path_, RTLD_NOW | RTLD_NOLOAD) == nullptr;
  }
#endif

  template <class... Arguments>
  void call(const char* function, Arguments... arguments) const {
#ifdef _WIN32
    void* const found = reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), function));
#else
    void* const found = dlsym(handle_, function);
#endif
    if (handle_ == nullptr || found == nullptr)
      std::abort();
    reinterpret_cast<void (*)(Arguments...)>(found)(arguments...);
  }

private:
  [[maybe_unused]] const char* path_;
  void* handle_;
};

} // namespace test
