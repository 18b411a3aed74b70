// What is particular to each program that writes traces: where it puts a subject, and which of its events are
// not what they seem.
#pragma once

#include "trace.hpp"
#include "trace_event.hpp"

#include <string_view>

namespace phasetrace::cli {

/// The keys of `args` that hold a subject. The first that an event has counts.
inline constexpr std::string_view usual_subject_keys[] = {
    // LLVM, and most others
    "detail",
    // tsc
    "path", "fileName", "containingFileName", "configFilePath", "jsFilePath", "declarationFilePath",
    // Bazel
    "target", "out",
    // crox, which converts rustc's profiles
    "arg0",
    // CMake, with `functionArgs` before it
    "location"};

/// Corrects an event's name, subject or type. The subject may then point into `storage`.
void normalise(trace_event& event, std::string& storage);

/// Gives spans the subjects that their writer put on a span inside or around them.
void complete_subjects(trace& read, std::vector<trace_span>& spans);

/// As clang was given it. Empty if the trace does not say.
std::string_view source_file_of(trace& read);

/// Recognises a compiler's or linker's trace that lacks LLVM's date, and dates it by its file.
void date_by_file(trace& read);

} // namespace phasetrace::cli
