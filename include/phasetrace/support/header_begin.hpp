// Each public header starts with this and ends with header_end.hpp, so both are included many times. Between
// them, macros with common names are hidden.

// LLVM's own libraries make this warning an error. Our load-time constructor is a plain function, with no
// object to destroy.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wglobal-constructors"
#elif defined(_MSC_VER) // MSVC warns about our headers as if they were the user's.
#pragma warning(push, 1)
#pragma warning(disable : 4996)
#endif

// <windows.h>
#pragma push_macro("min")
#undef min
#pragma push_macro("max")
#undef max

// Qt
#pragma push_macro("signals")
#undef signals
#pragma push_macro("slots")
#undef slots

// Apple's and Unreal's assertions
#pragma push_macro("check")
#undef check
#pragma push_macro("require")
#undef require

// Perl
#pragma push_macro("warn")
#undef warn

// curses
#pragma push_macro("clear")
#undef clear
#pragma push_macro("erase")
#undef erase
#pragma push_macro("move")
#undef move
