"""No false alarm on what real producers write."""

import json

import numpy as np
import onnx
import pytest

from onnx_conformance.checker.check import check_model
from onnx_conformance.cli import main

pytestmark = pytest.mark.models


def assert_producer_conforms(folder, capsys):
    claim, report = folder / "claim.json", folder / "report.json"
    members = {"class": "producer", "profile": "strict", "ir_version": onnx.IR_VERSION, "exclusions": []}
    opsets = {"ai.onnx": onnx.defs.onnx_opset_version(), "ai.onnx.ml": 5}
    claim.write_text(
        json.dumps({"format": "onnx-conformance-claim", "format_version": 1, "opsets": opsets, **members})
    )
    status = main(["check-producer", str(folder), "--claim", str(claim), "--report", str(report)])
    assert status == 0, capsys.readouterr()
    assert json.loads(report.read_text())["verdict"] == "conforms"
    assert main(["validate", str(report)]) == 0


@pytest.mark.parametrize("dynamo", [True, False])
def test_torch_exports_conform(tmp_path, capsys, dynamo):
    torch = pytest.importorskip("torch")
    pytest.importorskip("onnxscript")
    nn = torch.nn
    modules = {
        "cnn": (
            nn.Sequential(
                nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.MaxPool2d(2), nn.Upsample(scale_factor=2)
            ),
            (2, 3, 8, 8),
        ),
        "encoder": (
            nn.Sequential(nn.TransformerEncoderLayer(32, 4, 64, activation="gelu", batch_first=True)),
            (2, 5, 32),
        ),
        "lstm": (nn.LSTM(4, 6, batch_first=True, bidirectional=True), (2, 5, 4)),
    }
    for name, (module, shape) in modules.items():
        torch.onnx.export(module.eval(), (torch.ones(shape),), tmp_path / f"{name}.onnx", dynamo=dynamo)
    assert_producer_conforms(tmp_path, capsys)


def test_skl2onnx_exports_conform(tmp_path, capsys):
    skl2onnx = pytest.importorskip("skl2onnx")
    from sklearn import cluster, ensemble, linear_model, neighbors, pipeline, preprocessing, svm

    data, labels = np.random.default_rng(0).random((30, 4), np.float32), np.arange(30) % 3
    estimators = [
        pipeline.make_pipeline(preprocessing.StandardScaler(), linear_model.LogisticRegression()),
        ensemble.RandomForestClassifier(3),
        ensemble.GradientBoostingRegressor(n_estimators=3),
        svm.SVR(),
        neighbors.KNeighborsRegressor(),
        cluster.KMeans(2),
    ]
    for number, estimator in enumerate(estimators):
        onnx.save(skl2onnx.to_onnx(estimator.fit(data, labels), data[:1]), tmp_path / f"{number}.onnx")
    assert_producer_conforms(tmp_path, capsys)


def test_a_published_transformer_conforms(tmp_path, capsys):
    hub = pytest.importorskip("huggingface_hub")
    (tmp_path / "model.onnx").symlink_to(hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    assert_producer_conforms(tmp_path, capsys)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_upstream_node_cases_conform():
    from onnx.backend.test.case.node import collect_testcases

    cases = collect_testcases(None)
    assert len(cases) > 1000
    assert [case.name for case in cases if not check_model(case.model).valid] == []
