#pragma once

#include "../emulation/machine.h"

// Runs every thread of the block that `machine.block_index` names.
void run_block(emulation::Machine &machine, const emulation::Kernel &kernel, void **arguments, bool backwards);
