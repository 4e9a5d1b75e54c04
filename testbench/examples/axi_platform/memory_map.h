#pragma once

#include <array>
#include <heddle/sm_module.h>

// The platform's addresses.
inline constexpr unsigned kSms = 2;
inline constexpr std::array<heddle::AddressWindow, kSms> kRegisters = {
    {{0x1000'0000, 0x1000}, {0x1000'1000, 0x1000}}};
inline constexpr heddle::AddressWindow kRam{0x8000'0000, 0x10'0000};

// The processor keeps the first half of the RAM, and gives each SM a quarter for itself.
inline constexpr heddle::AddressWindow kSharedRam{0x8000'0000, 0x8'0000};
inline constexpr std::array<heddle::AddressWindow, kSms> kOwnRam = {
    {{0x8008'0000, 0x4'0000}, {0x800c'0000, 0x4'0000}}};
