"""Exports that are large, or that travel to other processes."""

import pytest
from helpers import found, travis_ok

import travis


def test_a_graph_past_the_limit_keeps_its_weights_beside_it(trained, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("travis.encoder.network.LARGEST_GRAPH", 1000)
    travis_ok("export", folder := trained("default", tmp_path / "model"), "--variant", "fp32")
    gold = list(travis.read_cupt(corpus / "test.cupt"))
    travis.load(folder).save(tmp_path / "copy")
    exported, exact = (travis.load(tmp_path / "copy", backend=b) for b in ("onnx", "torch"))
    assert found(exported.predict(gold)) == found(exact.predict(gold))
    (tmp_path / "copy/model.fp32.onnx.data").write_bytes(b"cut")
    with pytest.raises(travis.ModelError, match="no usable"):
        travis.load(tmp_path / "copy", backend="onnx")


def test_an_export_maps_a_dataset_in_two_processes(trained, corpus, tmp_path):
    travis_ok("export", folder := trained("default", tmp_path / "model"), "--variant", "fp32")
    model, dataset = travis.load(folder, backend="onnx"), travis.load_dataset(corpus / "test.cupt")
    one, two = (dataset.map(model, batched=True, num_proc=n)["predicted_tags"] for n in (None, 2))
    assert list(one) == list(two) and "B-LVC.full" in one[0]
