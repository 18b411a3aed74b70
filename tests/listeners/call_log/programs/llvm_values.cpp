// Prints the arguments of traced calls that are given LLVM's values.
#include <phasetrace/integrations/llvm_values.hpp>
#include <phasetrace/listeners.hpp>

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

namespace pt = phasetrace;

int main() {
  llvm::LLVMContext context;
  llvm::SMDiagnostic error;
  const std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(
      "define i32 @f(i32 %x) { %sum = add i32 %x, 1 ret i32 %sum }", error, context);
  llvm::Function& function = *module->getFunction("f");

  const pt::subscription printer = pt::on_call([](const pt::call_event& call) {
    if (call.step == pt::call_step::enter)
      llvm::outs() << call.text() << '\n';
  });
  const auto show = pt::traced("show", [](const auto&... /*values*/) {});
  show(&function.front().front());
  show(function.getReturnType(), static_cast<llvm::Value*>(nullptr), function.getName(),
       llvm::Twine{"a"} + "b", llvm::APInt{16, 255}, llvm::SmallVector<int>{1, 2});
  pt::set_trace_value_limit(31);
  show(function);
}
