// Runs the threads of a block, one at a time. Those that wait for each other are fibers.

// A fortified `longjmp` refuses to change stacks, and `swapcontext` makes a system call each time.
#undef _FORTIFY_SOURCE

#include "blocks.h"

#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>

using namespace emulation;

namespace {

constexpr Size STACK_BYTES = 256 << 10, MAX_THREADS = 1024;

enum class State { Ready, AtWarpBarrier, AtBlockBarrier, Done };

struct Fiber {
    State state;
    char *stack;
    jmp_buf paused;
} fibers[MAX_THREADS];

jmp_buf scheduler;

struct {
    Machine *machine;
    const Kernel *kernel;
    void **arguments;
} running;

void become(unsigned thread) {
    Triple block = running.machine->block;
    running.machine->thread = thread;
    running.machine->thread_index = {thread % block.x, thread / block.x % block.y, thread / block.x / block.y};
}

void pause(State state) {
    Fiber &fiber = fibers[running.machine->thread];
    fiber.state = state;
    if (!_setjmp(fiber.paused)) _longjmp(scheduler, 1);
}

// A fiber is made once, and serves as the thread of its number in every block.
void serve() {
    for (;;) {
        running.kernel->run_thread(running.arguments);
        pause(State::Done);
    }
}

__attribute__((noinline)) void start(Fiber &fiber) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {fiber.stack = new char[STACK_BYTES], 0, STACK_BYTES};
    context.uc_link = nullptr;
    makecontext(&context, serve, 0);
    setcontext(&context);
}

__attribute__((noinline)) void resume(unsigned thread) {
    become(thread);
    if (_setjmp(scheduler)) return;
    if (!fibers[thread].stack) start(fibers[thread]);
    _longjmp(fibers[thread].paused, 1);
}

// Lets go the threads that wait at `barrier`, and returns a mask of their lanes.
unsigned release(unsigned first, unsigned count, State barrier) {
    unsigned lanes = 0;
    for (unsigned thread = first; thread < first + count; thread++)
        if (fibers[thread].state == barrier) fibers[thread].state = State::Ready, lanes |= 1u << thread % WARP;
    return lanes;
}

unsigned nth(unsigned index, unsigned count, bool backwards) { return backwards ? count - 1 - index : index; }

// Until each of its lanes has ended, or waits for the whole block.
void run_warp(unsigned first, unsigned lanes, bool backwards) {
    do {
        for (unsigned lane = 0; lane < lanes; lane++)
            if (unsigned thread = first + nth(lane, lanes, backwards); fibers[thread].state == State::Ready)
                resume(thread);
    } while ((running.machine->active_lanes = release(first, lanes, State::AtWarpBarrier)));
}

}  // namespace

void run_block(Machine &machine, const Kernel &kernel, void **arguments, bool backwards) {
    running = {&machine, &kernel, arguments};
    unsigned threads = machine.block.x * machine.block.y * machine.block.z, warps = (threads + WARP - 1) / WARP;
    if (!kernel.has_barriers) {
        for (unsigned thread = 0; thread < threads; thread++) {
            become(nth(thread, threads, backwards));
            kernel.run_thread(arguments);
        }
        return;
    }
    machine.sync_block = [] { pause(State::AtBlockBarrier); };
    machine.sync_warp = [] { pause(State::AtWarpBarrier); };
    release(0, threads, State::Done);
    do {
        for (unsigned warp = 0; warp < warps; warp++) {
            unsigned first = WARP * nth(warp, warps, backwards);
            run_warp(first, std::min(WARP, threads - first), backwards);
        }
    } while (release(0, threads, State::AtBlockBarrier));
}
