// Undoes header_begin.hpp.
#ifdef __clang__
#pragma clang diagnostic pop
#endif

#pragma pop_macro("min")
#pragma pop_macro("max")
#pragma pop_macro("near")
#pragma pop_macro("far")
#pragma pop_macro("small")
#pragma pop_macro("interface")
#pragma pop_macro("signals")
#pragma pop_macro("slots")
#pragma pop_macro("emit")
#pragma pop_macro("foreach")
#pragma pop_macro("forever")
#pragma pop_macro("check")
#pragma pop_macro("verify")
#pragma pop_macro("require")
#pragma pop_macro("ensure")
#pragma pop_macro("warn")
#pragma pop_macro("die")
#pragma pop_macro("clear")
#pragma pop_macro("erase")
#pragma pop_macro("move")
