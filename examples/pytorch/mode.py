"""Builds mode.cu with PyTorch's extension builder, and checks it if there is a GPU.

Usage: PYTORCH_NVCC="kernfit nvcc" python mode.py
"""
from pathlib import Path

import torch
from torch.utils.cpp_extension import load

load("mode", [str(Path(__file__).resolve().with_name("mode.cu"))], is_python_module=False, verbose=True)

if torch.cuda.is_available():
    table = torch.randint(32, (512, 1 << 17), dtype=torch.uint8, device="cuda")
    counts = torch.stack([(table == value).sum(dim=0) for value in range(32)])
    assert torch.equal(torch.ops.example.column_mode(table), counts.argmax(dim=0))
    print("column_mode agrees with PyTorch")
else:
    print("built; there is no GPU to run it on")
