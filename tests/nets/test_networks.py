from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

import lifeleft
from lifeleft import nets
from lifeleft.forecast.network import samples_of
from lifeleft.nets.attention_cnn import attention_weights
from tests import plain_nets


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("bidirectional", [False, True])
def test_the_fast_gru_equals_torch_in_output_and_gradients(bidirectional):
    ours, theirs = (kind(5, 16, batch_first=True, bidirectional=bidirectional) for kind in (nets.FastGRU, nn.GRU))
    theirs.load_state_dict(ours.state_dict())
    x, found = torch.randn(7, 11, 5, requires_grad=True), []
    for layer in (ours, theirs):
        states, last = layer(x)
        found.append([states, last, *torch.autograd.grad(states.sin().sum(), [x, *layer.parameters()])])
    torch.testing.assert_close(*found, atol=2e-4, rtol=1e-3)


def test_tcnmabg_equals_the_stock_layers():
    ours, theirs = nets.ARCHITECTURES["tcnmabg"](30, 6).eval(), plain_nets.TCNMABG(30, 6).eval()
    weights = {name.replace("heads.", ""): value for name, value in ours.state_dict().items()}
    theirs.load_state_dict({name: weights[name].reshape(value.shape) for name, value in theirs.state_dict().items()})
    x = torch.randn(5, 30, 6)
    torch.testing.assert_close(ours(x), theirs(x), atol=1e-4, rtol=1e-4)


def test_macnn_equals_the_stock_layers():
    ours, theirs = nets.MACNN(12, 1, dropout=0), plain_nets.MACNN(12, 1)
    theirs.head = ours.head
    theirs.stem.load_state_dict({"weight": ours.stem.weight[..., None], "bias": ours.stem.bias})
    for number, (branch, width) in enumerate(zip(theirs.branches, (2, 3, 4, 5), strict=True)):
        for layer, packed in ((branch[1], ours.first), (branch[5], ours.second)):
            taps = packed.weight[number][packed.mask[number, :, 0] > 0].view(width, 16, 16)
            layer.load_state_dict({"weight": taps.permute(2, 1, 0), "bias": packed.bias[number, 0]})
    x = torch.randn(9, 12, 1)
    torch.testing.assert_close(ours(x), theirs(x), atol=1e-5, rtol=1e-4)


def test_the_tcn_is_causal_and_spans_29_steps():
    tcn, x = nets.SequenceNet(40, 3, tcn=True, channels=32).eval().tcn, torch.randn(16, 40, 3, requires_grad=True)
    reach = torch.autograd.grad(tcn(x)[:, 34].sum(), x)[0].abs().sum(dim=(0, 2))
    assert reach.nonzero().ravel().tolist() == list(range(6, 35))


def test_attention_weights_sum_to_one():
    torch.testing.assert_close(attention_weights(torch.randn(4, 6, 80)).sum(dim=1), torch.ones(4, 1))


@pytest.mark.parametrize("name", nets.ARCHITECTURES)
def test_every_network_can_overfit_a_batch(name):
    rows, labels, samples = (
        np.random.default_rng(0).normal(size=(96, 3)),
        np.linspace(0, 1, 8),
        np.arange(96).reshape(8, 12),
    )
    network = nets.fit(
        nets.ARCHITECTURES[name], rows, samples, labels, epochs=150, batch_size=8, learning_rate=0.01, device="cpu"
    )
    assert np.mean((nets.predict(network, rows, samples) - labels) ** 2) < 0.15 * labels.var()


@pytest.mark.parametrize("name", ["tcnmabg", "macnn"])
def test_predicting_between_epochs_leaves_the_training_as_it_was(name):
    rows, samples = np.random.default_rng(0).normal(size=(40, 3)), samples_of([40], 12)
    train = partial(
        nets.fit, nets.ARCHITECTURES[name], rows, samples, rows[:, 0], batch_size=8, learning_rate=0.01, device="cpu"
    )
    seen = []
    train(epochs=3, on_epoch=lambda network: seen.append(nets.predict(network, rows, samples)))
    for epochs in (1, 3):
        np.testing.assert_array_equal(seen[epochs - 1], nets.predict(train(epochs=epochs), rows, samples))


def test_macnn_reads_a_single_row_along_its_features():
    along_steps, along_features, x = nets.MACNN(12, 1).eval(), nets.MACNN(1, 12).eval(), torch.randn(5, 12, 1)
    along_features.load_state_dict(along_steps.state_dict())
    torch.testing.assert_close(along_features(x.mT), along_steps(x))


def test_samples_pad_the_start_and_never_span_two_lives():
    assert samples_of([2, 3], 3).tolist() == [[0, 0, 0], [0, 0, 1], [2, 2, 2], [2, 2, 3], [2, 3, 4]]


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_missing_gpu_is_named():
    with pytest.raises(lifeleft.InputError, match="--device cpu"):
        nets.choose_device("cuda")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("method", ["tcnmabg", "macnn"])
def test_a_model_trained_on_a_gpu_forecasts_on_the_cpu(method, fleet):
    *lives, other = lifeleft.read_all(fleet)
    assert lifeleft.train(lives, method, epochs=2, device="cuda").forecast(other).answer.rul_s_p50 > 0
