#include <stdexcept>

extern "C" void plugin_call(void (*inside)()) {
  inside();
  asm volatile("" ::: "memory");
}

extern "C" void plugin_throw() { throw std::runtime_error{"from the plugin"}; }
