// Tracing calls. It is linked with phasetrace::autostart; run it with PHASETRACE_LOG=1.
#include <phasetrace/trace.hpp>

#include <iostream>
#include <stdexcept>

namespace pt = phasetrace;

/// A constant, or the sum of two nodes.
struct node {
  int constant = 0;
  const node* left = nullptr;
  const node* right = nullptr;
};

template <>
struct phasetrace::trace_formatter<node> {
  static void format(trace_writer& out, const node& shown) {
    if (shown.left == nullptr)
      out.value(shown.constant);
    else
      out.text("(+ ").value(shown.left).text(" ").value(shown.right).text(")");
  }
};

int add(int a, int b) {
  PHASETRACE_TRACE(a, b);
  pt::trace_event("both constant");
  PHASETRACE_RETURN(a + b);
}

int fold_to_one_bit(const node* expr, int /*depth*/) {
  const int sum = add(expr->left->constant, expr->right->constant);
  if (sum > 1)
    throw std::overflow_error{"too wide"};
  return sum;
}

const auto fold = pt::traced("fold", fold_to_one_bit, "expr", "depth");

int main() {
  const node one{1}, two{2}, sum{0, &one, &two};
  try {
    fold(&sum, 0);
  } catch (const std::overflow_error& error) {
    std::cout << "not folded: " << error.what() << '\n';
  }
}
