"""Which instructions the CPU has."""

from functools import cache
from pathlib import Path


@cache
def cpu_instructions() -> list[str]:
    """Those that decide how fast matrices are multiplied. Known on Linux only."""
    path = Path("/proc/cpuinfo")
    flags = path.read_text().partition("\n\n")[0].split() if path.exists() else []
    wanted = ("avx2", "avx512f", "avx_vnni", "avx512_vnni", "avx512_bf16", "amx_int8", "amx_bf16")
    return [flag for flag in (*wanted, "asimddp", "i8mm", "bf16") if flag in flags]


def has_bf16_instructions() -> bool:
    return any(flag.endswith("bf16") for flag in cpu_instructions())


def has_int8_instructions() -> bool:
    """Those that ONNX Runtime multiplies int8 with, twice as fast as bf16 can be."""
    return any(flag.endswith(("vnni", "int8", "i8mm")) for flag in cpu_instructions())
