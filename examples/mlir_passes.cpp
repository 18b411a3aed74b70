// A small mlir-opt whose passes are phases.
//
//   phasetrace run -o prof -- example-mlir_passes a.mlir --passes='builtin.module(inline,func.func(cse))'
#include <phasetrace/integrations/mlir.hpp>

#include <llvm/Support/CommandLine.h>
#include <mlir/Dialect/Func/Extensions/InlinerExtension.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Transforms/Passes.h>

int main(int count, char** arguments) {
  llvm::cl::opt<std::string> input{llvm::cl::Positional, llvm::cl::Required, llvm::cl::desc{"FILE"}};
  llvm::cl::opt<std::string> pipeline{"passes", llvm::cl::Required, llvm::cl::desc{"The pipeline to run"}};
  mlir::registerMLIRContextCLOptions();
  mlir::registerPassManagerCLOptions();
  mlir::registerDefaultTimingManagerCLOptions();
  mlir::registerTransformsPasses();
  llvm::cl::ParseCommandLineOptions(count, arguments);

  mlir::DialectRegistry dialects;
  dialects.insert<mlir::func::FuncDialect>();
  mlir::func::registerInlinerExtension(dialects);
  mlir::MLIRContext context{dialects};
  context.allowUnregisteredDialects();

  PHASETRACE_PHASE("compile", input.getValue());
  const mlir::OwningOpRef<mlir::ModuleOp> module = [&] {
    PHASETRACE_PHASE("parse");
    return mlir::parseSourceFile<mlir::ModuleOp>(input, &context);
  }();
  mlir::FailureOr<mlir::OpPassManager> parsed = mlir::parsePassPipeline(pipeline);
  mlir::PassManager passes{&context};
  if (!module || mlir::failed(parsed) || mlir::failed(mlir::applyPassManagerCLOptions(passes)))
    return 1;
  static_cast<mlir::OpPassManager&>(passes) = std::move(*parsed);
  mlir::applyDefaultTimingPassManagerCLOptions(passes);

  phasetrace::instrument_mlir_passes(passes);

  if (mlir::failed(passes.run(*module)))
    return 1;
  module.get()->print(llvm::outs());
}
