// NCCL between processes on one machine. They meet in a temporary file, whose path is the unique id.

#include <fcntl.h>
#include <nccl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "calls.h"

namespace {

constexpr int MAX_RANKS = 8, POLL_MICROSECONDS = 200, PATIENCE_SECONDS = 300, SUM = -1;
constexpr size_t CHUNK = 1 << 18;

struct Meeting {
    std::atomic<size_t> arrivals;
    struct Seat {
        int device;
        // What the rank is in the middle of, which must be the same for all.
        size_t count;
        int root;
        float values[CHUNK];
    } seats[MAX_RANKS];
};

}  // namespace

struct ncclComm {
    Meeting *meeting;
    int rank, ranks;
    size_t barriers = 0;

    void wait_for_all() {
        size_t due = ++barriers * ranks;
        meeting->arrivals++;
        for (long waited = 0; meeting->arrivals < due; waited += POLL_MICROSECONDS) {
            if (waited > PATIENCE_SECONDS * 1000000l)
                mock::fail("NCCL: rank %d waits for a call that another never makes", rank);
            usleep(POLL_MICROSECONDS);
        }
    }
};

namespace {

struct Collective {
    const char *name;
    const float *from;
    float *to;
    size_t count;
    // The rank that sends, or SUM.
    int root;
    ncclComm_t ranks;
    CUstream stream;
};

thread_local int group_depth;
thread_local std::vector<Collective> group;

void exchange(const Collective &call, size_t start, size_t count) {
    auto *seats = call.ranks->meeting->seats;
    auto &own = seats[call.ranks->rank];
    own.count = call.count, own.root = call.root;
    if (call.root == SUM || call.root == call.ranks->rank) std::copy_n(call.from + start, count, own.values);
    call.ranks->wait_for_all();
    std::fill_n(call.to + start, count, 0);
    for (int rank = 0; rank < call.ranks->ranks; rank++) {
        if (seats[rank].count != call.count || seats[rank].root != call.root)
            mock::fail("NCCL: the ranks make different calls");
        if (call.root == SUM || call.root == rank)
            add_scaled(call.to + start, distortion("wrong-nccl"), seats[rank].values, count);
    }
    call.ranks->wait_for_all();
}

// The calls of a group reach their streams only when it ends.
ncclResult_t run_group() {
    mock::Overhead overhead;
    for (const Collective &call : group) {
        mock::enqueue(call.stream, mock::Issuer::Library, call.name);
        mock::trace({"library", call.name, 2 * call.count * sizeof(float)});
        for (size_t start = 0; start < call.count; start += CHUNK)
            exchange(call, start, std::min(CHUNK, call.count - start));
    }
    group.clear();
    return ncclSuccess;
}

ncclResult_t submit(const Collective &call, ncclDataType_t type) {
    Operand from = {call.from, call.count, false}, to = {call.to, call.count, false};
    bool sends = call.root == SUM || call.root == call.ranks->rank;
    if (type != ncclFloat32) return refuse(ncclInvalidArgument, "NCCL: the stand-in knows only f32");
    if ((sends && !from.is_allocated()) || !to.is_allocated())
        return refuse(ncclInvalidArgument, "NCCL: a buffer is not allocated");
    group.push_back(call);
    return group_depth ? ncclSuccess : run_group();
}

}  // namespace

ncclResult_t ncclGetVersion(int *version) { return *version = NCCL_VERSION_CODE, ncclSuccess; }
const char *ncclGetErrorString(ncclResult_t result) { return result == ncclSuccess ? "no error" : "mock NCCL error"; }

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
    const char *folder = getenv("TMPDIR");
    *id = {};
    snprintf(id->internal, sizeof id->internal, "%s/mock-nccl-XXXXXX", folder ? folder : P_tmpdir);
    int file = mkstemp(id->internal);
    return file < 0 || ftruncate(file, sizeof(Meeting)) || close(file) ? ncclSystemError : ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *made, int ranks, ncclUniqueId id, int rank) {
    if (rank < 0 || rank >= ranks || ranks > MAX_RANKS)
        return refuse(ncclInvalidArgument, "NCCL: there is no such rank");
    if (mock::current_device() < 0) return refuse(ncclUnhandledCudaError, "NCCL: no context is current");
    int file = open(id.internal, O_RDWR);
    void *shared = mmap(nullptr, sizeof(Meeting), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (shared == MAP_FAILED) return refuse(ncclInvalidArgument, "NCCL: the id is not from ncclGetUniqueId");
    close(file);
    ncclComm joined = {static_cast<Meeting *>(shared), rank, ranks};
    joined.meeting->seats[rank].device = mock::current_device();
    joined.wait_for_all();
    if (rank == 0) unlink(id.internal);
    for (int one = 0; one < ranks; one++)
        for (int other = 0; other < one; other++)
            if (joined.meeting->seats[one].device == joined.meeting->seats[other].device)
                return refuse(ncclInvalidUsage, "NCCL: two ranks share a device");
    return *made = new ncclComm(joined), ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t ranks) {
    munmap(ranks->meeting, sizeof(Meeting));
    return delete ranks, ncclSuccess;
}

ncclResult_t ncclGroupStart() { return group_depth++, ncclSuccess; }

ncclResult_t ncclGroupEnd() {
    if (group_depth == 0) return refuse(ncclInvalidUsage, "NCCL: no group was started");
    return --group_depth ? ncclSuccess : run_group();
}

ncclResult_t ncclAllReduce(const void *from, void *to, size_t count, ncclDataType_t type, ncclRedOp_t operation,
                           ncclComm_t ranks, cudaStream_t stream) {
    if (operation != ncclSum) return refuse(ncclInvalidArgument, "NCCL: the stand-in only sums");
    return submit({__func__, static_cast<const float *>(from), static_cast<float *>(to), count, SUM, ranks, stream},
                  type);
}

ncclResult_t ncclBroadcast(const void *from, void *to, size_t count, ncclDataType_t type, int root, ncclComm_t ranks,
                           cudaStream_t stream) {
    if (root < 0 || root >= ranks->ranks) return refuse(ncclInvalidArgument, "NCCL: there is no such root");
    return submit({__func__, static_cast<const float *>(from), static_cast<float *>(to), count, root, ranks, stream},
                  type);
}
