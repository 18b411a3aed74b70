#include "back_end.hpp"

namespace phasetrace::hooks {
namespace {

/// GCC puts a star before the name of a pass that has no dump, and before a symbol that gets no prefix.
std::string_view without_star(std::string_view name) noexcept {
  return name.substr(!name.empty() && name[0] == '*' ? 1 : 0);
}

/// The declaration's mangled name, which the reader demangles. If GCC has not mangled it yet, the plain name
/// is used, because asking for the symbol would create it and could change the compile.
std::string_view symbol_of(tree declaration) noexcept {
  tree symbol = DECL_ASSEMBLER_NAME_RAW(declaration);
  const std::string_view name = without_star(text_of(symbol != nullptr ? symbol : DECL_NAME(declaration)));
  if (name.size() <= limits::subject_size)
    return name;
  // Shorten the name here, and add a hash. The bus would just cut it, and so merge it with other names that
  // start alike.
  static detail::fixed_text<limits::subject_size> shortened;
  shortened.assign({name.substr(0, limits::subject_size - 12), detail::cut_mark(name)});
  return shortened.view();
}

// Sizes exclude debug statements and instructions, so that -g does not change them.

std::int64_t count_instructions() noexcept {
  std::int64_t count = 0;
  for (const rtx_insn* each = get_insns(); each != nullptr; each = NEXT_INSN(each))
    count += NONDEBUG_INSN_P(each) ? 1 : 0;
  return count;
}

std::int64_t count_statements_in_blocks() noexcept {
  std::int64_t count = 0;
  for (basic_block block = ENTRY_BLOCK_PTR_FOR_FN(cfun); block != nullptr; block = block->next_bb)
    for (const gimple* each = bb_seq(block); each != nullptr; each = each->next)
      count += is_gimple_debug(each) ? 0 : 1;
  return count;
}

/// For the first passes, before there is a control-flow graph and while statements are still nested.
std::int64_t count_nested_statements() noexcept {
  std::int64_t count = 0;
  walk_stmt_info walk = {};
  walk.info = &count;
  const auto visit = [](gimple_stmt_iterator* place, bool* /*skips_inside*/,
                        walk_stmt_info* walking) -> tree {
    *static_cast<std::int64_t*>(walking->info) += is_gimple_debug(gsi_stmt(*place)) ? 0 : 1;
    return nullptr;
  };
  walk_gimple_seq(cfun->gimple_body, visit, nullptr, &walk);
  return count;
}

std::int64_t size_of_current_function() noexcept {
  if ((cfun->curr_properties & PROP_rtl) != 0)
    return count_instructions();
  return cfun->cfg != nullptr ? count_statements_in_blocks() : count_nested_statements();
}

/// The phase around a series of passes on one function. The passes inherit its subject.
class function_passes {
public:
  /// Opens no phase if it is directly inside another `function_passes` for the same function.
  explicit function_passes(tree function) noexcept : function_{function} {
    if (outer_ != nullptr && outer_->function_ == function)
      return;
    innermost = this;
    phase_.restart(compile_names::gcc_optimiser, symbol_of(function));
  }
  function_passes(const function_passes&) = delete;
  function_passes& operator=(const function_passes&) = delete;
  ~function_passes() { innermost = outer_; }

  /// Returns the subject for a pass on the current function, or an empty text if the pass inherits the right
  /// subject.
  static std::string_view prepare_for(const opt_pass& pass) noexcept {
    if (innermost == nullptr || innermost->function_ != cfun->decl)
      return symbol_of(cfun->decl);
    if (pass.type == RTL_PASS && !std::exchange(innermost->has_reached_rtl_, true))
      innermost->phase_.restart(compile_names::gcc_machine_code, symbol_of(cfun->decl));
    return {};
  }

private:
  static inline function_passes* innermost = nullptr;
  function_passes* outer_ = innermost;
  tree function_;
  movable_phase phase_;
  bool has_reached_rtl_ = false;
};

/// Work on a function that GCC does not run as a pass.
struct function_step {
  function_passes function;
  phase step;
};

/// A guard for one call of `execute_one_pass`. GCC decides inside that call whether the pass runs, so the
/// phase begins later, in `begin_phase_of`.
class pass_call {
public:
  pass_call() noexcept = default;
  pass_call(const pass_call&) = delete;
  pass_call& operator=(const pass_call&) = delete;
  ~pass_call() { innermost = outer_; }

  static void begin_phase_of(const opt_pass& pass) noexcept {
    if (innermost == nullptr)
      return;
    const std::string_view name = without_star(pass.name != nullptr ? pass.name : "(unnamed pass)");
    if (cfun == nullptr)
      innermost->phase_.restart(name);
    else
      innermost->phase_.restart(name, function_passes::prepare_for(pass), size_of_current_function());
  }

private:
  static inline pass_call* innermost = nullptr;
  pass_call* outer_ = std::exchange(innermost, this);
  movable_phase phase_;
};

} // namespace

void watch_back_end(detail::os::redirections& planned) noexcept {
  planned.surround(execute_one_pass, [](opt_pass*) { return pass_call{}; });
  planned.surround(execute_pass_list, [](function* body, opt_pass*) { return function_passes{body->decl}; });
  planned.surround(gimplify_function_tree, [](tree function) {
    return function_step{function_passes{function}, phase{"Gimplify"}};
  });
  // Passes over the whole program only make decisions. They are applied here, which is where calls are
  // inlined, for instance.
  planned.surround(execute_all_ipa_transforms, [](auto...) {
    return function_step{function_passes{current_function_decl}, phase{"IpaTransforms"}};
  });
  // The first call takes longer than compiling a small function, and must not be charged to that function.
  planned.surround(initialize_rtl, [] { return phase{"InitializeRtl"}; });
  planned.surround(execute_ipa_summary_passes, [](auto...) { return phase{"IpaSummaries"}; });
  planned.surround(&varpool_node::assemble_decl, [](varpool_node* node) {
    return phase{"EmitVariable", symbol_of(node->decl)};
  });
  planned.surround(dwarf2_debug_hooks.early_finish, [](auto...) { return phase{"EmitDebugInformation"}; });
  planned.surround(dwarf2_debug_hooks.finish, [](auto...) { return phase{"EmitDebugInformation"}; });

  planned.surround(ipa_write_summaries, [](auto...) { return phase{"WriteLtoObject"}; });
  if (is_lto1()) {
    planned.surround(read_cgraph_and_symbols, [](auto...) { return phase{"ReadLtoObjects"}; });
    planned.surround(lto_input_function_body, [](lto_file_decl_data*, cgraph_node* node, auto...) {
      return phase{"ReadLtoFunction", symbol_of(node->decl)};
    });
    // This is also the only work of the children that lto1 forks for a parallel link.
    planned.surround(ipa_write_optimization_summaries, [](auto...) { return phase{"WriteLtoPartition"}; });
  }
}

void note_pass(const opt_pass& pass) noexcept { pass_call::begin_phase_of(pass); }

} // namespace phasetrace::hooks
