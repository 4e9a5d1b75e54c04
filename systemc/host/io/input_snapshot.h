#pragma once

#include <functional>
#include <string>

namespace heddle {

// This process's copies of some input files. read_input and the tests for a file's presence use a copy in
// place of the disk, so a long job goes on with the inputs that it started with, whatever is edited
// meanwhile.
namespace snapshot {

// Copies each file that `action` reads, unless there is a copy already.
void take(const std::function<void()>& action);
// The copy of a file, or null.
const std::string* find(const std::string& path);
// Whether there is a copy of something in this folder or below it.
bool has_folder(const std::string& path);
// For read_input.
void offer(const std::string& path, const std::string& content);

// What `make` gave when `name` was first asked for: for inputs that a tool derives from files, such as a
// compiler's output. An InputError is kept too, and thrown each time.
const std::string& derived(const std::string& name, const std::function<std::string()>& make);
// The same if it has been made, or else null.
const std::string* find_derived(const std::string& name);

// These hand the snapshot to another process. They throw InputError.
void save(const std::string& path);
void load(const std::string& path);

}  // namespace snapshot
}  // namespace heddle
