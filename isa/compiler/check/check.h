#pragma once

#include "isa/compiler/linked_module.h"

// Checks a module as ptxas does. Each of these throws InputError, with the place and the cause.
namespace heddle::check {

// Spells out the modifiers that old versions and targets imply, and drops a discarded result that an
// instruction does not have, so that all else sees today's PTX.
ptx::Module modernize(ptx::Module tree);

// Of variables, parameters and directives, and what they add up to.
void check_declarations(const LinkedModule& module);
// An instruction that is merely not supported passes: only a kernel that uses it is refused.
void check_instructions(const LinkedModule& module);

}  // namespace heddle::check
