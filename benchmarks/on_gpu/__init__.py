"""The parts of `gpu.py`, which import only what running a model needs."""
