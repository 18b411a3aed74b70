#include "front_end.hpp"

#include "header_phases.hpp"
#include "source_name.hpp"

namespace phasetrace::hooks {
namespace {

/// A guard for one call of a GCC function. It keeps the header phases from changing meanwhile, and may open a
/// phase of its own.
class front_end_work {
public:
  front_end_work() noexcept { lasting<header_phases>.hold(); }
  front_end_work(const front_end_work&) = delete;
  front_end_work& operator=(const front_end_work&) = delete;
  ~front_end_work() { lasting<header_phases>.release(); }

protected:
  movable_phase phase_;
};

/// The phase for parsing a function's body, unless the body is part of other work such as an instantiation.
/// The bodies of lambdas and local classes count as part of the enclosing function.
class function_body {
public:
  void begin(tree function) noexcept {
    if (depth_++ != 0 || lasting<header_phases>.is_held())
      return;
    lasting<header_phases>.hold();
    holds_headers_ = true;
    if (!is_cc1plus())
      phase_.restart("ParseFunctionDefinition", text_of(DECL_NAME(function)));
    else
      phase_.restart(is_generated(function) ? "GenerateFunction" : "ParseFunctionDefinition",
                     source_name(function));
  }

  void end() noexcept {
    if (depth_ != 0 && --depth_ == 0)
      abandon();
  }

  void abandon() noexcept {
    depth_ = 0;
    phase_.end();
    if (std::exchange(holds_headers_, false)) {
      lasting<header_phases>.release();
      lasting<header_phases>.follow_parser();
    }
  }

private:
  /// Whether the compiler generates the body: an implicit member, for example, or one of the copies of a
  /// constructor that the ABI requires.
  static bool is_generated(tree function) noexcept {
    return (DECL_ARTIFICIAL(function) && !LAMBDA_FUNCTION_P(function)) || DECL_CLONED_FUNCTION_P(function) ||
           DECL_DEFAULTED_FN(function);
  }

  movable_phase phase_;
  int depth_ = 0;
  bool holds_headers_ = false;
};

class class_instantiation : front_end_work {
public:
  /// Opens no phase in the cases where GCC returns at once. The conditions are tested in the same order as in
  /// GCC.
  explicit class_instantiation(tree type) noexcept : type_{type} {
    has_seen_one = true;
    if (type != error_mark_node && !COMPLETE_OR_OPEN_TYPE_P(type) && !uses_template_parms(type))
      phase_.restart(compile_names::class_template, source_name(TYPE_MAIN_VARIANT(type)));
  }

  /// While a template is only declared, GCC keeps trying to instantiate it. Those attempts are timed, but not
  /// counted as calls.
  ~class_instantiation() {
    if (phase_.is_open() && !COMPLETE_TYPE_P(type_))
      phase_.add_own(compile_names::resumed, 1);
  }

  /// If GCC was itself built with LTO, `instantiate_class_template` may have been inlined, and the hook then
  /// never sees it.
  static void warn_if_unseen() noexcept {
    if (has_seen_one)
      return;
    const tinst_level* const level = current_instantiation();
    if (level == nullptr || level->tldcl == nullptr || !CLASS_TYPE_P(level->tldcl))
      return;
    has_seen_one = true;
    warn_through_launcher(
        "this build of GCC hides its instantiations of classes from the hook: their time is in "
        "the enclosing phases, and the view of templates lacks them");
  }

private:
  static inline bool has_seen_one = false;
  tree type_;
};

/// The instantiation of a function or a variable. Most requests for a function only queue it, so the phase
/// begins only when GCC starts on the function's body.
class declaration_instantiation : front_end_work {
public:
  explicit declaration_instantiation(tree declaration) noexcept
      : declaration_{DECL_CLONED_FUNCTION_P(declaration) ? DECL_CLONED_FUNCTION(declaration) : declaration} {
    if (lacks_value())
      phase_.restart("InstantiateVariable", source_name(declaration_));
  }

  ~declaration_instantiation() {
    if (phase_.is_open() && lacks_value())
      phase_.add_own(compile_names::resumed, 1);
    innermost = outer_;
  }

  static void note_body(tree function) noexcept {
    if (innermost != nullptr && innermost->declaration_ == function && !innermost->phase_.is_open())
      innermost->phase_.restart(compile_names::function_template, source_name(function));
  }

private:
  bool lacks_value() const noexcept {
    return VAR_P(declaration_) && DECL_INITIAL(declaration_) == nullptr &&
           !DECL_TEMPLATE_INSTANTIATED(declaration_) && !DECL_TEMPLATE_SPECIALIZATION(declaration_);
  }

  static inline declaration_instantiation* innermost = nullptr;
  declaration_instantiation* outer_ = std::exchange(innermost, this);
  tree declaration_;
};

/// The evaluation of a constant expression that has a name or a source line to show as its subject.
class evaluation : front_end_work {
public:
  /// The initializer of a variable that is, or may be, a constant.
  evaluation(tree variable, tree value) noexcept {
    if (VAR_P(variable) && (TREE_STATIC(variable) || TREE_READONLY(variable)) && needs_work(value))
      phase_.restart("EvaluateInitializer", source_name(variable));
  }

  evaluation(location_t assertion, tree condition) noexcept {
    if (needs_work(condition))
      phase_.restart("EvaluateStaticAssert", source_line(assertion));
  }

private:
  static bool needs_work(tree value) noexcept {
    return value != nullptr && !CONSTANT_CLASS_P(tree_strip_any_location_wrapper(value));
  }
};

void watch_cc1plus(detail::os::redirections& planned) noexcept {
  // GCC has no event for the parser's progress. But the parser can do nothing expensive without looking up a
  // name first, so `lookup_name` serves as that event.
  //
  // It is found with `dlsym` because it cannot be declared weak: GCC's headers have already called it, so
  // clang would ignore the attribute.
  using look_up = tree(tree, LOOK_where, LOOK_want);
  auto* const lookup =
      reinterpret_cast<look_up*>(dlsym(RTLD_DEFAULT, "_Z11lookup_nameP9tree_node10LOOK_where9LOOK_want"));
  static look_up* const original_lookup =
      planned.replace<look_up>(lookup, [](tree name, LOOK_where where, LOOK_want want) {
        lasting<header_phases>.follow_parser();
        return original_lookup(name, where, want);
      });
  // GCC's plugin event for the start of a function is not sent for templates, or for members defined inside a
  // class.
  planned.surround(start_preparsed_function, [](tree function, auto...) {
    declaration_instantiation::note_body(function);
    lasting<function_body>.begin(function);
    return nullptr;
  });
  planned.surround(instantiate_class_template, [](tree type) { return class_instantiation{type}; });
  planned.surround(instantiate_decl,
                   [](tree declaration, auto...) { return declaration_instantiation{declaration}; });
  planned.surround(store_init_value, [](tree variable, tree value, auto...) {
    return evaluation{variable, value};
  });
  planned.surround(finish_static_assert, [](tree condition, tree /*message*/, location_t location, auto...) {
    return evaluation{location, condition};
  });
}

} // namespace

void watch_front_end(detail::os::redirections& planned) noexcept {
  planned.surround(c_common_read_pch, [](cpp_reader*, const char* file, auto...) {
    lasting<header_phases>.forget_locations();
    return phase{"ReadPrecompiledHeader", file};
  });
  planned.surround(c_common_write_pch, [] { return phase{"WritePrecompiledHeader"}; });
  if (is_cc1plus())
    watch_cc1plus(planned);
}

void note_front_end_event(int event, void* data) noexcept {
  if (event == PLUGIN_START_PARSE_FUNCTION && !is_cc1plus()) {
    // After a syntax error, the declaration may not be a function, and no matching end event follows.
    if (tree declared = static_cast<tree>(data); declared != nullptr && TREE_CODE(declared) == FUNCTION_DECL)
      lasting<function_body>.begin(declared);
  } else if (event == PLUGIN_FINISH_PARSE_FUNCTION) {
    lasting<function_body>.end();
  } else if (event == PLUGIN_FINISH_DECL || event == PLUGIN_FINISH_TYPE) {
    lasting<header_phases>.follow_parser();
    if (is_cc1plus())
      class_instantiation::warn_if_unseen();
  }
}

void finish_parsing() noexcept {
  lasting<function_body>.abandon();
  lasting<header_phases>.finish();
}

} // namespace phasetrace::hooks
