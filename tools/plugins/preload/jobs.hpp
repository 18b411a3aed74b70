// Recording the program that the stub is in, and those that it starts, as jobs.
#pragma once

namespace phasetrace::hooks {

/// Call once, before the program has threads.
void start_job(char** arguments) noexcept;

} // namespace phasetrace::hooks
