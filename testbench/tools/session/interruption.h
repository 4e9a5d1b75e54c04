#pragma once

namespace heddle {

// From now on the first SIGINT, SIGTERM or SIGHUP only asks for a stop: a Session's running launch then
// throws with Failure::kStopped. A later one ends the process as usual.
void catch_interruptions();

// The same within a user's program, for the signals that would have killed it. A thread for which
// `is_heddles_thread` does not hold never returns to the program: it waits while another ends the process.
void catch_fatal_interruptions(bool (*is_heddles_thread)());
// Gives those signals back, in a forked child.
void release_interruptions();
// Whether the program has a handler of its own for a signal that can come from outside.
bool program_handles_signals();

// The signal that asked for a stop, or 0.
int interruption();

// Ends the process by that signal, so that a calling shell stops too. Does nothing if there was none.
void die_if_interrupted();

}  // namespace heddle
