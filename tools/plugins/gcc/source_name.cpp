#include "source_name.hpp"

namespace phasetrace::hooks {
namespace {

class name_writer {
public:
  void clear() noexcept { size_ = 0; }
  std::string_view text() const noexcept { return {text_, size_}; }

  /// If the name has to be cut, it gets a hash of a much longer form, which keeps it distinct from similar
  /// names.
  void write_name(tree node) noexcept {
    const auto write_up_to = [&](std::size_t length) {
      std::tie(size_, enough_, is_cut_) = std::tuple{0, length, false};
      write_any(node);
    };
    mark_.assign({"..."});
    write_up_to(shown_length);
    if (!is_cut_)
      return;
    write_up_to(hashed_length);
    mark_.assign({detail::cut_mark(text())});
    write_up_to(shown_length);
  }

  /// A type, a declaration or a value.
  void write_any(tree node) noexcept {
    if (node == nullptr)
      write(unknown);
    else if (ARGUMENT_PACK_P(node))
      write_arguments(ARGUMENT_PACK_ARGS(node));
    else if (TYPE_P(node))
      write_type(node);
    else if (DECL_P(node))
      write_declaration(node);
    else
      write_value(node);
  }

  void write_line(location_t location) noexcept {
    const expanded_location place = expand_location(location);
    write(place.file != nullptr ? lbasename(place.file) : unknown);
    write(":");
    write(detail::decimal(static_cast<unsigned>(place.line)));
  }

private:
  /// A name can double in length with each level of templates. Past `shown_length`, further template
  /// arguments are left out. The brackets and names after them are kept, because the report tells templates
  /// apart by those.
  static constexpr std::size_t shown_length = 1000, hashed_length = 32'000;
  static constexpr const char* unknown = "?";

  void write(std::string_view part) noexcept { size_ += part.copy(text_ + size_, sizeof text_ - size_); }

  /// Begins an item of a list. False if the list should end here.
  bool has_room_for_item() noexcept {
    if (text_[size_ - 1] != '<' && text_[size_ - 1] != '(' && text_[size_ - 1] != ' ')
      write(", ");
    if (size_ < enough_)
      return true;
    write(std::exchange(is_cut_, true) ? "..." : mark_.view());
    return false;
  }

  void write_arguments(tree arguments) noexcept {
    for (int at = 0; at < TREE_VEC_LENGTH(arguments); ++at) {
      tree argument = TREE_VEC_ELT(arguments, at);
      if (argument != nullptr && ARGUMENT_PACK_P(argument) &&
          TREE_VEC_LENGTH(ARGUMENT_PACK_ARGS(argument)) == 0)
        continue;
      if (!has_room_for_item())
        return;
      write_any(argument);
    }
  }

  /// Writes nothing for a member that is a template only because its class is a template.
  void write_own_arguments(tree template_info) noexcept {
    if (template_info == nullptr || TREE_CODE(TI_TEMPLATE(template_info)) != TEMPLATE_DECL ||
        !PRIMARY_TEMPLATE_P(TI_TEMPLATE(template_info)))
      return;
    tree arguments = TI_ARGS(template_info);
    if (arguments == nullptr || TREE_CODE(arguments) != TREE_VEC)
      return;
    write("<");
    write_arguments(TMPL_ARGS_HAVE_MULTIPLE_LEVELS(arguments)
                        ? TREE_VEC_ELT(arguments, TREE_VEC_LENGTH(arguments) - 1)
                        : arguments);
    write(">");
  }

  void write_scope(tree scope) noexcept {
    // As in clang's names, inline namespaces are left out.
    while (scope != nullptr && TREE_CODE(scope) == NAMESPACE_DECL && DECL_NAMESPACE_INLINE_P(scope) &&
           DECL_NAME(scope) != nullptr)
      scope = DECL_CONTEXT(scope);
    if (scope == nullptr || TREE_CODE(scope) == TRANSLATION_UNIT_DECL ||
        (TREE_CODE(scope) == NAMESPACE_DECL && text_of(DECL_NAME(scope)) == "::"))
      return;
    write_any(scope);
    write("::");
  }

  void write_identifier(tree identifier) noexcept {
    write(identifier == nullptr || IDENTIFIER_ANON_P(identifier) ? "(anonymous)" : text_of(identifier));
  }

  void write_declaration(tree declaration) noexcept {
    tree scope = DECL_CONTEXT(declaration), name = DECL_NAME(declaration);
    write_scope(scope);
    const bool is_method =
        TREE_CODE(declaration) == FUNCTION_DECL && name != nullptr && scope != nullptr && TYPE_P(scope);
    if (is_method && IDENTIFIER_CDTOR_P(name)) {
      write(IDENTIFIER_DTOR_P(name) ? "~" : "");
      write_identifier(TYPE_IDENTIFIER(scope));
    } else if (is_method && IDENTIFIER_CONV_OP_P(name)) {
      write("operator ");
      write_any(TREE_TYPE(TREE_TYPE(declaration)));
    } else {
      write_identifier(name);
    }
    if (VAR_OR_FUNCTION_DECL_P(declaration) && DECL_LANG_SPECIFIC(declaration) != nullptr &&
        DECL_USE_TEMPLATE(declaration) != 0)
      write_own_arguments(DECL_TEMPLATE_INFO(declaration));
  }

  /// Also handles enumerations.
  void write_class(tree type) noexcept {
    tree name = TYPE_IDENTIFIER(type);
    if (name != nullptr && IDENTIFIER_LAMBDA_P(name)) {
      write_scope(TYPE_CONTEXT(type));
      write("(lambda at ");
      write_line(DECL_SOURCE_LOCATION(TYPE_NAME(type)));
      write(")");
      return;
    }
    write_scope(TYPE_CONTEXT(type));
    write_identifier(name);
    if (CLASS_TYPE_P(type) && TYPE_LANG_SPECIFIC(type) != nullptr)
      write_own_arguments(CLASSTYPE_TEMPLATE_INFO(type));
  }

  void write_function_type(tree type) noexcept {
    write_any(TREE_TYPE(type));
    write("(");
    for (tree each = TYPE_ARG_TYPES(type); each != nullptr && each != void_list_node && has_room_for_item();
         each = TREE_CHAIN(each))
      write_any(TREE_VALUE(each));
    write(")");
  }

  /// Every type reads from left to right: a pointer to a function is "int(char)*".
  void write_type(tree qualified) noexcept {
    tree type = TYPE_MAIN_VARIANT(qualified);
    const tree_code kind = TREE_CODE(type);
    if (kind == POINTER_TYPE || kind == REFERENCE_TYPE) {
      write_any(TREE_TYPE(type));
      write(kind == POINTER_TYPE ? "*" : TYPE_REF_IS_RVALUE(type) ? "&&" : "&");
    } else if (kind == ARRAY_TYPE) {
      write_array(qualified);
    } else if (kind == FUNCTION_TYPE || kind == METHOD_TYPE) {
      write_function_type(type);
    } else if (kind == OFFSET_TYPE) {
      write_any(TREE_TYPE(type));
      write(" ");
      write_scope(TYPE_OFFSET_BASETYPE(type));
      write("*");
    } else if (TYPE_PTRMEMFUNC_P(type)) {
      write_any(TREE_TYPE(TYPE_FIELDS(type)));
    } else if (RECORD_OR_UNION_CODE_P(kind) || kind == ENUMERAL_TYPE) {
      write_class(type);
    } else if (kind == TYPE_PACK_EXPANSION) {
      write_any(PACK_EXPANSION_PATTERN(type));
      write("...");
    } else {
      write(TYPE_IDENTIFIER(type) != nullptr ? text_of(TYPE_IDENTIFIER(type)) : unknown);
    }
    write(TYPE_READONLY(qualified) ? " const" : "");
    write(TYPE_VOLATILE(qualified) ? " volatile" : "");
  }

  void write_array(tree type) noexcept {
    write_any(TREE_TYPE(type));
    write("[");
    if (tree indices = TYPE_DOMAIN(type); indices != nullptr && tree_fits_uhwi_p(TYPE_MAX_VALUE(indices)))
      write(detail::decimal(tree_to_uhwi(TYPE_MAX_VALUE(indices)) + 1));
    write("]");
  }

  void write_value(tree value) noexcept {
    if (TREE_CODE(value) == INTEGER_CST && TREE_CODE(TREE_TYPE(value)) == BOOLEAN_TYPE) {
      write(TREE_INT_CST_LOW(value) != 0 ? "true" : "false");
    } else if (TREE_CODE(value) == INTEGER_CST) {
      const bool is_negative = tree_int_cst_sgn(value) < 0;
      // GCC may store an unsigned number sign-extended.
      const std::uint64_t bits = tree_fits_uhwi_p(value) ? tree_to_uhwi(value) : TREE_INT_CST_LOW(value);
      write(is_negative ? "-" : "");
      write(detail::decimal(is_negative ? 0 - bits : bits));
    } else if (TREE_CODE(value) == TEMPLATE_PARM_INDEX) {
      write_identifier(DECL_NAME(TEMPLATE_PARM_DECL(value)));
    } else if (TREE_CODE(value) == PTRMEM_CST) {
      write("&");
      write_any(PTRMEM_CST_MEMBER(value));
    } else if (TREE_CODE(value) == ADDR_EXPR || CONVERT_EXPR_P(value)) {
      write(TREE_CODE(value) == ADDR_EXPR ? "&" : "");
      write_any(TREE_OPERAND(value, 0));
    } else {
      write(unknown);
    }
  }

  char text_[hashed_length + 3000] = {};
  std::size_t size_ = 0, enough_ = 0;
  bool is_cut_ = false;
  detail::fixed_text<15> mark_;
};

name_writer names;

} // namespace

std::string_view source_name(tree named) noexcept {
  names.write_name(named);
  return names.text();
}

std::string_view source_line(location_t location) noexcept {
  names.clear();
  names.write_line(location);
  return names.text();
}

} // namespace phasetrace::hooks
