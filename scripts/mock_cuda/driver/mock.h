// What the mock driver offers to its own parts, and to the stand-ins for NVIDIA's libraries.
//
// It is set up through the environment:
//
//   MOCK_CUDA_MIB         each device's memory
//   MOCK_CUDA_DEVICES     how many devices there are
//   MOCK_CUDA_FAULTS      names of faults to inject, with commas; toolkit.py lists them
//   MOCK_CUDA_SKIP_BYTES  work on a larger buffer is counted and not done, and gives zeros
//   MOCK_CUDA_TRACE       a file that gets a line of JSON for each event
//   MOCK_CUDA_WATCH       a file whose size goes on each line, to place it among the program's logs
//   MOCK_CUDA_KERNELS     the folder for each kernel's PTX and its build for the host
//   MOCK_CUDA_COMPILER    the command that makes the second from the first
#pragma once

#include <cuda.h>

#include <cstddef>
#include <mutex>
#include <string>

namespace mock {

// Held by every call that touches the mock's state.
std::unique_lock<std::recursive_mutex> lock();

size_t setting(const char *variable, size_t otherwise);
bool has_fault(const char *name);

// Ends the process. An error code would not do, since playlike answers those by falling back.
[[noreturn]] __attribute__((format(printf, 1, 2))) void fail(const char *format, ...);

struct Event {
    const char *kind;
    std::string name = "";
    size_t bytes = 0;
    size_t flop = 0;
    // Which of the kernels of that name.
    std::string hash = "";
};
void trace(const Event &event);

// While one lives, time counts as the mock's own: a GPU would not have spent it.
class Overhead {
  public:
    Overhead();
    ~Overhead();

  private:
    double start;
};

// Of this thread's context, or -1 if it has none.
int current_device();

bool is_allocated(const void *address, size_t bytes);
bool is_too_large(size_t bytes);
void fill_with_zeros(void *address, size_t bytes);

// CubeCL orders its own work. Nothing but playlike's events orders that of the libraries.
enum class Issuer { CubeCL, Library };
// Fails unless the work is sure to start after all that it may depend on has ended.
void enqueue(CUstream stream, Issuer issuer, const std::string &name);

}  // namespace mock
