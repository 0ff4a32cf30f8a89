from onnx_conformance.corpus.files import iter_vectors
from onnx_conformance.corpus.showing import vector_text


def test_a_model_that_the_printer_refuses_is_still_shown():
    texts = [vector_text(vector) for vector in iter_vectors(operators={"tensor-data-size"})]
    assert texts and all("\nModel\n" in text for text in texts)
    assert any("raw_data" in text for text in texts)
