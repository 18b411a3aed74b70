// Reading a function's name from its signature, as each compiler spells it.
#include <phasetrace/support/signature.hpp>
#include <support/catch.hpp>

#include <string>

namespace pt = phasetrace;

namespace {

std::string name_in(std::string_view signature) {
  return std::string{pt::detail::signature_reader::read(signature).view()};
}

} // namespace

TEST_CASE("a function's name is found in either compiler's signature") {
  CHECK(name_in("int main(int, char**)") == "main");
  CHECK(name_in("const std::map<int, long>& a::{anonymous}::b::get(int) const") == "a::b::get");
  CHECK(name_in("static node *(anonymous namespace)::b::get(void (*)(int))") == "b::get");
  CHECK(name_in("T box<T, N>::get(U) [with U = f(int); T = int]") == "box<T, N>::get");
  CHECK(name_in("virtual a::b::~b()") == "a::b::~b");
  CHECK(name_in("void a::operator()(int) &&") == "a::operator()");
  CHECK(name_in("a::operator const char*() const") == "a::operator const char*");
  CHECK(name_in("std::ostream& operator<<(std::ostream&, a)") == "operator<<");
  CHECK(name_in("int (* pick(int))(char)") == "pick");
  CHECK(name_in("decltype (x->y < 1) f(T) [with T = int]") == "f");
  CHECK(name_in("std::function<int(int)> a::f()") == "a::f");
  CHECK(name_in("a::f(int) const::<lambda(auto:1)> mutable [with auto:1 = int]") == "a::f::lambda");
  CHECK(name_in("auto a::f(int)::(anonymous class)::operator()(int) const") == "a::f::lambda");
  CHECK(name_in("<lambda()>") == "lambda");
  CHECK(name_in("void f()::local::g()") == "f::local::g");
}

#ifdef _WIN32
TEST_CASE("a function's name is found in MSVC's signature") {
  CHECK(name_in("int __cdecl main(int,char *[])") == "main");
  CHECK(name_in("struct `anonymous namespace'::node *__cdecl a::`anonymous-namespace'::b::get(int) const") ==
        "a::b::get");
  CHECK(name_in("class std::vector<struct `anonymous namespace'::n> __cdecl f(void) noexcept") == "f");
  CHECK(name_in("__cdecl a::b::~b(void)") == "a::b::~b");
  CHECK(name_in("void __cdecl a::operator ()(int) &&") == "a::operator()");
  CHECK(name_in("int (__cdecl *__cdecl pick(int))(char)") == "pick");
  CHECK(name_in("auto __cdecl a::f::<lambda_1>::operator ()(int) const") == "a::f::lambda");
}
#endif
