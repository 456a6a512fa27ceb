// NVIDIA's compiler, except that its PTX ends with the C++ that it came from, as comments.
// So the driver gets the source of every kernel, even from CubeCL's cache on disk.

#include <nvrtc.h>

#include <cstring>
#include <sstream>

#include "real.h"

namespace {

struct Program {
    nvrtcProgram real;
    std::string source, ptx;
};

Program &own(nvrtcProgram program) { return *reinterpret_cast<Program *>(program); }

std::string ptx_with_source(const Program &program) {
    size_t size;
    REAL(nvrtcGetPTXSize)(program.real, &size);
    std::string ptx(size - 1, '\0');
    REAL(nvrtcGetPTX)(program.real, ptx.data());
    std::istringstream source(program.source);
    for (std::string line; getline(source, line);) ptx += "\n//source " + line;
    return ptx + "\n";
}

}  // namespace

const char *nvrtcGetErrorString(nvrtcResult result) { return REAL(nvrtcGetErrorString)(result); }

nvrtcResult nvrtcVersion(int *major, int *minor) {
    nvrtcResult result = REAL(nvrtcVersion)(major, minor);
    *minor += mock::has_fault("new-nvrtc");
    return result;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *name, int header_count,
                               const char *const *headers, const char *const *header_names) {
    *program = reinterpret_cast<nvrtcProgram>(new Program{nullptr, source, ""});
    return REAL(nvrtcCreateProgram)(&own(*program).real, source, name, header_count, headers, header_names);
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) {
    nvrtcResult result = REAL(nvrtcDestroyProgram)(&own(*program).real);
    delete &own(*program);
    return result;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int option_count, const char *const *options) {
    nvrtcResult result = REAL(nvrtcCompileProgram)(own(program).real, option_count, options);
    if (result == NVRTC_SUCCESS) own(program).ptx = ptx_with_source(own(program));
    mock::trace({"compile"});
    return result;
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t *size) {
    return *size = own(program).ptx.size() + 1, NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetPTX(nvrtcProgram program, char *ptx) {
    return strcpy(ptx, own(program).ptx.c_str()), NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size) {
    return REAL(nvrtcGetProgramLogSize)(own(program).real, size);
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log) {
    return REAL(nvrtcGetProgramLog)(own(program).real, log);
}
