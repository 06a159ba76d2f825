import numpy as np
import pytest
import torch
from torch.nn import functional

from rotorkit.nets.architecture import PRESETS, ConvBlock
from rotorkit.nets.convolution import Convolution, convolve_direct, convolve_plain, convolve_tiled
from rotorkit.nets.encoder1d import Block
from rotorkit.nets.tiling import Geometry, Tiling, plan


def reference(x, weight, bias, stride):
    """Padding to the same length by TensorFlow's rule, around the library's convolution."""
    length, kernel = x.shape[1], len(weight)
    total = max(kernel - (length % stride or stride), 0)
    padded = functional.pad(x.transpose(1, 2), (total // 2, total - total // 2))
    return functional.conv1d(padded, weight.permute(2, 1, 0), bias, stride).transpose(1, 2)


def assert_same_with_gradients(ours, theirs, inputs, tolerance):
    push = torch.randn_like(theirs)
    results = [
        (y, *torch.autograd.grad(y, inputs, push, retain_graph=True)) for y in (ours, theirs)
    ]
    for got, expected in zip(*results, strict=True):
        assert got.shape == expected.shape
        assert (got - expected).abs().max() <= tolerance * expected.abs().max()


def test_every_route_equals_the_library_on_random_shapes():
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    for _ in range(150):
        length, kernel, stride = (int(rng.integers(1, top)) for top in (70, 50, 9))
        x, weight, bias = inputs = [
            torch.randn(size, dtype=torch.float64, requires_grad=True)
            for size in ((2, length, 3), (kernel, 3, 2), (2,))
        ]
        shape = Geometry(length, kernel, stride)
        taps = weight[shape.live_taps.start : shape.live_taps.stop]
        routes = [route(x, taps, bias, shape) for route in (convolve_plain, convolve_direct)]
        routes += [convolve_tiled(x, taps, bias, Tiling(shape, tiles)) for tiles in (1, 2, 5)]
        for result in routes:
            assert_same_with_gradients(result, reference(x, weight, bias, stride), inputs, 1e-10)


@pytest.mark.parametrize(
    ("block", "channels", "length"),
    [*zip(PRESETS["go-cnn1d"].blocks, (1, 197, 73, 151, 95), (2000, 500, 250, 62, 8), strict=True)],
)
def test_the_papers_layers_agree_in_single_precision(block, channels, length):
    torch.manual_seed(0)
    layer = Convolution(channels, block.filters, block.kernel, block.stride)
    x = torch.randn(12, length, channels, requires_grad=True)
    expected = reference(x, layer.weight, layer.bias, block.stride)
    assert_same_with_gradients(layer(x), expected, [x, *layer.parameters()], 1e-4)


def test_long_kernels_are_tiled_and_short_ones_are_not():
    assert plan(Geometry(250, 90, 2), 12, 73, 151)[0] is not None
    assert plan(Geometry(250, 1, 1), 12, 73, 151)[0] is None


def test_taps_that_only_meet_padding_are_skipped():
    assert Geometry(8, 91, 5).live_taps == range(39, 52)


@pytest.mark.parametrize("pool", [1, 3])
def test_a_block_equals_the_stock_layers(pool):
    torch.manual_seed(0)
    block = Block(16, ConvBlock(24, 40, 2, pool)).double()
    x = torch.randn(4, 100, 16, dtype=torch.float64, requires_grad=True)
    weight, bias = block.convolution.parameters()
    stock = block.norm(reference(x, weight, bias, 2).transpose(1, 2)).relu()
    expected = functional.max_pool1d(stock, pool).transpose(1, 2)
    assert_same_with_gradients(block(x), expected, [x, weight, *block.norm.parameters()], 1e-10)
