// Reaches the NVIDIA library that a stand-in is in front of. The build gives its path as REAL_LIBRARY.
#pragma once

#include <dlfcn.h>

#include "../driver/mock.h"

namespace {

void *real_symbol(const char *name) {
    static void *library = dlopen(REAL_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, name) : nullptr;
    if (!symbol) mock::fail("%s", dlerror());
    return symbol;
}

}  // namespace

#define REAL(function) reinterpret_cast<decltype(&function)>(real_symbol(#function))
