"""A linear layer in int8, fitted to the inputs that it meets."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch

# The best strength differs between encoders, and between the matrices of one.
_STRENGTHS = (0.45, 0.55, 0.65, 0.75)
_SAMPLE_ROWS = 512
# Seven bits: without VNNI, x86 overflows silently on eight.
_LARGEST_WEIGHT = 63


class Inputs(NamedTuple):
    """Each channel's greatest magnitude, and some of the rows."""

    peaks: torch.Tensor
    sample: torch.Tensor


class Int8Linear(NamedTuple):
    """Stands for `(inputs * multipliers) @ (values * scales) + bias`."""

    multipliers: torch.Tensor
    values: torch.Tensor
    scales: torch.Tensor
    bias: torch.Tensor


Seen = dict[torch.nn.Module, Inputs]


@contextmanager
def watching_inputs(network: torch.nn.Module) -> Iterator[Seen]:
    seen: Seen = {}

    def note(layer: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        rows = inputs[0].flatten(0, -2)
        peaks, sample = seen.get(layer) or (rows[0].abs(), rows[:0])
        sample = torch.cat([sample, rows[::3][: _SAMPLE_ROWS - len(sample)]])
        seen[layer] = Inputs(torch.maximum(peaks, rows.abs().amax(0)), sample)

    layers = (layer for layer in network.modules() if isinstance(layer, torch.nn.Linear))
    hooks = [layer.register_forward_pre_hook(note) for layer in layers]
    try:
        yield seen
    finally:
        for hook in hooks:
            hook.remove()


@torch.no_grad()
def rounded(weights: torch.Tensor, top: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Whole numbers up to `top`, and a column with the scale of each row."""
    scales = torch.maximum(weights.amax(1), -weights.amin(1)).clamp(min=1e-12)[:, None] / top
    return (weights / scales).round_().to(torch.int8), scales


@torch.no_grad()
def quantise(weight: torch.Tensor, bias: torch.Tensor, inputs: Inputs) -> Int8Linear:
    """A few huge input channels would use up the whole int8 range, so part of their size is moved
    into the weights (the SmoothQuant method): as much as gives the least error on the sample.
    """
    exact, sizes = inputs.sample @ weight.T, weight.abs().amax(0).clamp(min=1e-4)

    def attempt(strength: float) -> tuple[float, Int8Linear]:
        factors = inputs.peaks.clamp(min=0.1) ** strength / sizes ** (1 - strength)
        values, scales = rounded(weight * factors, _LARGEST_WEIGHT)
        kept, smoothed = (values * scales).T, inputs.sample / factors
        step = (smoothed.max() - smoothed.min()).clamp(min=1e-12) / 255
        # Rounding the weights shifts each output's mean, which the bias can undo.
        shift = exact.mean(0) - smoothed.mean(0) @ kept
        error = ((smoothed / step).round() * step) @ kept + shift - exact
        linear = Int8Linear(1 / factors, values.T, scales.ravel(), bias + shift)
        return float(error.square().mean()), linear

    return min(map(attempt, _STRENGTHS), key=lambda pair: pair[0])[1]
