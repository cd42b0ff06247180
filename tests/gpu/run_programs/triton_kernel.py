"""A Triton kernel, launched once properly and once with a grid that is too tall."""
import torch
import triton
import triton.language as tl


@triton.jit
def bump(values):
    places = values + tl.arange(0, 128)
    tl.store(places, tl.load(places) + 1)


values = torch.zeros(128, device="cuda")
bump[(1,)](values)
try:
    bump[(1, 70000)](values)
except RuntimeError:
    print("refused")
