#pragma once

#include <functional>

namespace heddle {

// Forks, lets the child call `become_program`, and returns its status as waitpid gives it. Meanwhile a signal
// that is sent to this process goes to the child, and the child dies if this process is killed.
int run_as_child(const std::function<void()>& become_program);

// Ends this process by the signal that ended the child, so that the caller sees what it would have seen.
[[noreturn]] void die_like_child(int signal);

}  // namespace heddle
