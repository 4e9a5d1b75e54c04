#pragma once

// The configuration that GTKWave's fstapi.c is compiled with. The library ignores failed writes and then maps
// what it meant to write, so a full disk would crash it. Here all its files are in memory.

#include <cstdio>
#include <fst_config.h>
#include <unistd.h>

#include "systemc/trace/fst_files.h"

#define fopen heddle::open_fst_file
#define tmpfile heddle::open_fst_scratch
#define unlink(name) static_cast<void>(name)
