// GCC's headers, in the order that they need. They forbid or redefine names of the standard library, so every
// other header that the hook uses comes first.
#pragma once

#include "plugins/common/modules.hpp"
#include "plugins/common/source_files.hpp"

#include <phasetrace/analysis/symbols/short_name.hpp>
#include <phasetrace/format/compile_names.hpp>
#include <phasetrace/format/drops.hpp>
#include <phasetrace/phase.hpp>
#include <phasetrace/support/fixed_text.hpp>

#include <algorithm>
#include <deque>
#include <iterator>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

// clang-format off
#include <gcc-plugin.h>
#include <tree.h>
#include <cp/cp-tree.h>
#include <c-family/c-pragma.h>
#include <memmodel.h>
#include <rtl.h>
#include <emit-rtl.h>
#include <gimple.h>
#include <gimple-iterator.h>
#include <gimple-walk.h>
#include <gimplify.h>
#include <tree-pass.h>
#include <cgraph.h>
#include <debug.h>
#include <langhooks.h>
#include <toplev.h>
// clang-format on

// One module serves cc1, cc1plus and lto1. A symbol that some of them lack is declared weak, so its address
// is null in those programs.
// NOLINTBEGIN(readability-redundant-declaration)

// In cc1 and cc1plus.
extern decltype(parse_in) parse_in __attribute__((weak));
decltype(c_parse_final_cleanups) c_parse_final_cleanups __attribute__((weak));
decltype(c_common_read_pch) c_common_read_pch __attribute__((weak));
decltype(c_common_write_pch) c_common_write_pch __attribute__((weak));

// In cc1plus.
extern decltype(cp_global_trees) cp_global_trees __attribute__((weak));
decltype(instantiate_class_template) instantiate_class_template __attribute__((weak));
decltype(instantiate_decl) instantiate_decl __attribute__((weak));
decltype(start_preparsed_function) start_preparsed_function __attribute__((weak));
decltype(finish_static_assert) finish_static_assert __attribute__((weak));
decltype(store_init_value) store_init_value __attribute__((weak));
decltype(current_instantiation) current_instantiation __attribute__((weak));
decltype(uses_template_parms) uses_template_parms __attribute__((weak));

// For lto1. GCC does not install the headers that declare these, or not everything that those headers
// include.
void lto_input_function_body(lto_file_decl_data*, cgraph_node*, const char*) __attribute__((weak));
void read_cgraph_and_symbols(unsigned, const char**) __attribute__((weak));

// NOLINTEND(readability-redundant-declaration)

namespace phasetrace::hooks {

namespace compile_names = detail::compile_names;

inline bool is_cc1plus() noexcept { return &instantiate_decl != nullptr; }
inline bool is_lto1() noexcept { return &parse_in == nullptr; }

inline std::string_view text_of(tree identifier) noexcept {
  if (identifier == nullptr)
    return {};
  return {IDENTIFIER_POINTER(identifier), IDENTIFIER_LENGTH(identifier)};
}

/// A singleton that is never destroyed. So if GCC gives up and calls `exit`, the singleton's phases stay
/// open, and show where the compile stopped.
template <class Type>
inline Type& lasting = *new Type;

} // namespace phasetrace::hooks
