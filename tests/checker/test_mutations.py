"""Whatever is done to a valid model, the checker gives a verdict or a refusal."""

from contextlib import suppress

from google.protobuf.descriptor import FieldDescriptor as Field
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import ModelProto

from onnx_conformance.checker.check import check_model
from onnx_conformance.checker.codes import RULES
from onnx_conformance.checker.findings import ModelRefused
from onnx_conformance.corpus.validation import load_case
from tools.recipes.validation import vectors

VALID = sorted({load_case(vector.content).specimens[-1].model for vector in vectors()})
NUMBERS = [0, 1, 2, 3, -1, -5, 7, 16, 99, 2**31 - 1, -(2**31), 2**62, -(2**63)]
WORDS = [
    "",
    "x",
    "y",
    "t",
    "axis",
    "body",
    "value",
    "If",
    "Loop",
    "Scan",
    "Conv",
    "Reshape",
    "F",
    "local",
    "\n",
]


def messages_in(message):
    yield message
    for member, value in message.ListFields():
        if member.message_type:
            for child in value if member.is_repeated else [value]:
                yield from messages_in(child)


def mutate(model, random):
    """Clear, repeat, remove or overwrite one field, somewhere in the model."""
    message = random.choice(list(messages_in(model)))
    present = [member for member, _ in message.ListFields()]
    member = random.choice(present if present and random.random() < 0.7 else list(message.DESCRIPTOR.fields))
    value = getattr(message, member.name)
    scalar = {
        Field.TYPE_STRING: random.choice(WORDS),
        Field.TYPE_BYTES: random.choice([b"", b"\xff", bytes(8)]),
    }.get(member.type, random.choice(NUMBERS))
    with suppress(ValueError):  # the number does not fit the field
        if random.random() < 0.15:
            message.ClearField(member.name)
        elif not member.is_repeated:
            value.SetInParent() if member.message_type else setattr(message, member.name, scalar)
        elif value and random.random() < 0.3:
            del value[random.randrange(len(value))]
        elif member.message_type:
            value.append(random.choice(value)) if value else value.add()
        elif value and random.random() < 0.6:
            value[random.randrange(len(value))] = scalar
        else:
            value.append(scalar)


def assert_verdict_or_refusal(data):
    with suppress(ModelRefused):
        for found in check_model(data).diagnostics:
            assert found.code in RULES
            assert found.where
            assert found.message.isprintable()


@settings(max_examples=400)
@given(st.sampled_from(VALID), st.randoms(use_true_random=True), st.integers(1, 4))
def test_mutated_fields_never_raise(data, random, count):
    model = ModelProto.FromString(data)
    for _ in range(count):
        mutate(model, random)
    assert_verdict_or_refusal(model.SerializeToString())


@settings(max_examples=300)
@given(st.sampled_from(VALID), st.lists(st.tuples(st.integers(0, 999), st.integers(0, 255)), max_size=3))
def test_mutated_bytes_never_raise(data, changes):
    mutated = bytearray(data)
    for position, byte in changes:
        mutated[position % len(data)] = byte
    assert_verdict_or_refusal(bytes(mutated))
