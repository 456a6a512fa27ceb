// Streams and events. The mock does all work at once, so a missing wait would change no number.
// Vector clocks find it: each stream knows how much of every other's work it has waited for.

#include <algorithm>
#include <map>

#include "mock.h"

namespace {

// For each stream, a count of its pieces of work.
using Clock = std::map<CUstream, size_t>;

void join(Clock &clock, const Clock &other) {
    for (auto [stream, count] : other) clock[stream] = std::max(clock[stream], count);
}

struct Work {
    size_t number;
    std::string name;
};

// Never destroyed, since CubeCL's threads outlive `main`.
struct Context {
    Clock issued;
    // What all later work comes after, on whichever stream.
    Clock awaited;
    std::map<CUstream, Clock> streams;
    std::map<std::pair<CUstream, mock::Issuer>, Work> latest;
} &context = *new Context;

CUresult await(const Clock &clock) {
    auto held = mock::lock();
    join(context.awaited, clock);
    return CUDA_SUCCESS;
}

}  // namespace

struct CUevent_st {
    Clock recorded;
};

struct CUstream_st {};

void mock::enqueue(CUstream stream, Issuer issuer, const std::string &name) {
    auto held = lock();
    if (current_device() < 0) fail("%s was called on a thread without a context", name.c_str());
    Clock &clock = context.streams[stream];
    join(clock, context.awaited);
    for (const auto &[source, work] : context.latest) {
        bool matters = issuer == Issuer::Library || source.second == Issuer::Library;
        if (matters && clock[source.first] < work.number)
            fail("nothing orders %s after %s, which is on another stream", name.c_str(), work.name.c_str());
    }
    clock[stream] = ++context.issued[stream];
    context.latest[{stream, issuer}] = {clock[stream], name};
}

CUresult cuStreamCreate(CUstream *stream, unsigned) {
    if (mock::current_device() < 0) return CUDA_ERROR_INVALID_CONTEXT;
    return *stream = new CUstream_st, CUDA_SUCCESS;
}

// It is kept, so that no later stream has its address and its past.
CUresult cuStreamDestroy(CUstream) { return CUDA_SUCCESS; }

CUresult cuEventCreate(CUevent *event, unsigned) {
    if (mock::current_device() < 0) return CUDA_ERROR_INVALID_CONTEXT;
    return *event = new CUevent_st, CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) { return delete event, CUDA_SUCCESS; }

CUresult cuEventRecord(CUevent event, CUstream stream) {
    auto held = mock::lock();
    event->recorded = context.streams[stream];
    return CUDA_SUCCESS;
}

CUresult cuCtxRecordEvent(CUcontext recorded, CUevent event) {
    auto held = mock::lock();
    if (!recorded) return CUDA_ERROR_INVALID_CONTEXT;
    event->recorded = context.issued;
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
    auto held = mock::lock();
    if (!mock::has_fault("lost-stream-wait")) join(context.streams[stream], event->recorded);
    return CUDA_SUCCESS;
}

CUresult cuCtxWaitEvent(CUcontext waiting, CUevent event) {
    if (!waiting) return CUDA_ERROR_INVALID_CONTEXT;
    return mock::has_fault("lost-context-wait") ? CUDA_SUCCESS : await(event->recorded);
}

CUresult cuEventSynchronize(CUevent event) { return await(event->recorded); }

CUresult cuStreamSynchronize(CUstream stream) {
    auto held = mock::lock();
    return await(context.streams[stream]);
}

CUresult cuCtxSynchronize() {
    if (mock::current_device() < 0) return CUDA_ERROR_INVALID_CONTEXT;
    mock::trace({"synchronize"});
    return await(context.issued);
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent, CUevent) { return *milliseconds = 1, CUDA_SUCCESS; }
