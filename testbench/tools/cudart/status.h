#pragma once

#include <string>

namespace heddle::cuda {

// CUDA's error codes. The runtime and the driver agree on the number of each that both have.
enum class Status : int {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kUnloading = 4,
  kInvalidConfiguration = 9,
  kInvalidPitch = 12,
  kInvalidSymbol = 13,
  kInvalidDevicePointer = 17,
  kInvalidChannels = 20,
  kInvalidDirection = 21,
  kInvalidFilter = 26,
  kInvalidNormSetting = 27,
  kInvalidFunction = 98,
  kNoDevice = 100,
  kInvalidDevice = 101,
  kInvalidImage = 200,
  kInvalidContext = 201,
  kNoImage = 209,
  kUnsupportedLimit = 215,
  kPeerAccessUnsupported = 217,
  kInvalidPtx = 218,
  kFileNotFound = 301,
  kInvalidHandle = 400,
  kIllegalState = 401,
  kNotFound = 500,
  kNotReady = 600,
  kIllegalAddress = 700,
  kOutOfResources = 701,
  kTimeout = 702,
  kPeerAccessEnabled = 704,
  kPeerAccessNotEnabled = 705,
  kContextDestroyed = 709,
  kAssertion = 710,
  kAlreadyRegistered = 712,
  kNotRegistered = 713,
  kStackError = 714,
  kIllegalInstruction = 715,
  kMisaligned = 716,
  kInvalidAddressSpace = 717,
  kInvalidPc = 718,
  kLaunchFailure = 719,
  kCooperativeTooLarge = 720,
  kNotPermitted = 800,
  kNotSupported = 801,
  kCaptureUnsupported = 900,
  kCaptureInvalidated = 901,
  kCaptureMerge = 902,
  kCaptureUnmatched = 903,
  kCaptureUnjoined = 904,
  kCaptureIsolation = 905,
  kCaptureImplicit = 906,
  kCapturedEvent = 907,
  kCaptureWrongThread = 908,
  kInvalidClusterSize = 912,
  kUnknown = 999,
};

struct StatusText {
  Status status;
  const char* runtime_name;
  const char* driver_name;  // null if the driver has no such code
  const char* description;
};
// Null for an unknown code.
const StatusText* text_of(Status status);

// Ends an API call with this status. A message goes to standard error, once.
struct Refusal {
  Status status;
  std::string message;
  std::string unsupported;  // names what a GPU would have taken, and so spoils the run
};

inline void require(bool condition, Status status = Status::kInvalidValue) {
  if (!condition) throw Refusal{status};
}

inline void require_no_error(Status status) { require(status == Status::kSuccess, status); }

[[noreturn]] inline void refuse_feature(const std::string& what) {
  throw Refusal{Status::kNotSupported,
                "error: " + what + " is not supported; the call returns cudaErrorNotSupported", what};
}

// What an output parameter points at.
template <class T>
T& out(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

}  // namespace heddle::cuda
