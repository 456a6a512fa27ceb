// Settings, failures, and the record of what the driver was asked to do.

#include <sys/stat.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "mock.h"

namespace mock {
namespace {

constexpr int MOCK_FAILED = 70;

double overhead_seconds;

double now() {
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

FILE *open_trace() {
    const char *path = getenv("MOCK_CUDA_TRACE"), *rank = getenv("OMPI_COMM_WORLD_RANK");
    if (!path) return nullptr;
    bool is_leader = !rank || atoi(rank) == 0;
    return fopen((is_leader ? path : path + std::string(".") + rank).c_str(), "we");
}

size_t watched_size() {
    const char *path = getenv("MOCK_CUDA_WATCH");
    struct stat watched;
    return path && stat(path, &watched) == 0 ? watched.st_size : 0;
}

}  // namespace

std::unique_lock<std::recursive_mutex> lock() {
    static std::recursive_mutex mutex;
    return std::unique_lock(mutex);
}

size_t setting(const char *variable, size_t otherwise) {
    const char *value = getenv(variable);
    return value ? strtoull(value, nullptr, 10) : otherwise;
}

bool has_fault(const char *name) {
    const char *faults = getenv("MOCK_CUDA_FAULTS");
    auto between_commas = [](const char *text) { return std::string(",") + text + ","; };
    return faults && between_commas(faults).find(between_commas(name)) != std::string::npos;
}

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("mock CUDA: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    _exit(MOCK_FAILED);
}

void trace(const Event &event) {
    auto held = lock();
    static FILE *file = open_trace();
    if (!file) return;
    fprintf(file,
            R"({"kind": "%s", "name": "%s", "hash": "%s", "bytes": %zu, "flop": %zu, )"
            R"("time": %.4f, "overhead": %.4f, "log_size": %zu})"
            "\n",
            event.kind, event.name.c_str(), event.hash.c_str(), event.bytes, event.flop, now(), overhead_seconds,
            watched_size());
    fflush(file);
}

Overhead::Overhead() : start(now()) {}

Overhead::~Overhead() {
    auto held = lock();
    overhead_seconds += now() - start;
}

}  // namespace mock
