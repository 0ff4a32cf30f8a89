import numpy as np
import pytest

from onnx_conformance.operators.interpreter import NodeError
from tests.operators.single_node import encloses, evaluate, floats, run

# Where torch keeps each of ONNX's gates.
GATE_ORDER = {"RNN": [0], "GRU": [1, 0, 2], "LSTM": [0, 3, 1, 2]}


@pytest.mark.parametrize("op", GATE_ORDER)
def test_bounds_hold_torch_on_sequences_of_unequal_length(op):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    layer, x, lengths = getattr(torch.nn, op)(2, 3, bidirectional=True), torch.randn(4, 2, 2), [4, 2]

    def stacked(name):
        both = np.stack([getattr(layer, f"{name}_l0{end}").detach().numpy() for end in ("", "_reverse")])
        return both.reshape(2, -1, 3, *both.shape[2:])[:, GATE_ORDER[op]].reshape(both.shape)

    bias = np.concatenate([stacked("bias_ih"), stacked("bias_hh")], 1)
    operands = x.numpy(), stacked("weight_ih"), stacked("weight_hh"), bias, np.array(lengths, np.int32)
    own = {"linear_before_reset": 1} if op == "GRU" else {}
    (y, last), _ = run(op, *operands, outputs=2, direction="bidirectional", bounds=True, **own)
    with torch.no_grad():
        packed, state = layer(torch.nn.utils.rnn.pack_padded_sequence(x, lengths))
    sequence = torch.nn.utils.rnn.pad_packed_sequence(packed)[0].numpy()
    assert encloses(y, sequence.reshape(4, 2, 2, 3).swapaxes(1, 2))
    assert encloses(last, (state[0] if op == "LSTM" else state).numpy())
    assert not encloses(y, y.value.astype(np.float16))


def test_only_functions_with_a_parameter_consume_one():
    ones = np.ones((2, 1, 1), np.float32)
    options = {"direction": "bidirectional", "activations": ["Relu", "LeakyRelu"], "activation_alpha": [0.25]}
    assert evaluate("RNN", floats([[[-8]]]), ones, ones, clip=2.0, **options).ravel().tolist() == [0, -0.5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"direction": "up"}, "direction 'up' is not"),
        ({"hidden_size": 2}, "do not fit"),
        ({"activations": ["Gelu"]}, "'Gelu' is not one of"),
    ],
)
def test_bad_attributes_are_refused(options, message):
    one = floats([[[1]]])
    with pytest.raises(NodeError, match=message):
        evaluate("RNN", one, one, one, **options)
