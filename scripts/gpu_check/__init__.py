"""The parts of the GPU check. `scripts/gpu-check` packs them, and its run.py runs them."""
