// Undoes header_begin.hpp.
#ifdef __clang__
#pragma clang diagnostic pop
#elif defined(_MSC_VER)
#pragma warning(pop)
#endif

#pragma pop_macro("min")
#pragma pop_macro("max")
#pragma pop_macro("signals")
#pragma pop_macro("slots")
#pragma pop_macro("check")
#pragma pop_macro("require")
#pragma pop_macro("warn")
#pragma pop_macro("clear")
#pragma pop_macro("erase")
#pragma pop_macro("move")
