"""Models that skl2onnx converts give, in the evaluator, what scikit-learn itself predicts."""

import numpy as np
import pytest

from onnx_conformance.evaluators.reference import ReferenceEvaluator

skl2onnx = pytest.importorskip("skl2onnx")

from sklearn import ensemble, impute, linear_model, pipeline, preprocessing, svm  # noqa: E402

X = np.random.default_rng(0).normal(size=(90, 4)).astype(np.float32)
TRAIN, TEST = X[:70], X[70:]
SIGNAL = TRAIN[:, 0] + TRAIN[:, 1] * TRAIN[:, 2]
FEW = {"n_estimators": 5, "max_depth": 4, "random_state": 0}
KERNELS = ("linear", "poly", "rbf", "sigmoid")

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")  # skl2onnx reads deprecated attributes


def converted(estimator, x=TEST):
    return ReferenceEvaluator(skl2onnx.to_onnx(estimator, x[:1])).run(None, {"X": x})


def classes(count):
    return np.digitize(SIGNAL, [0] if count == 2 else [-0.5, 0.5])


@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.RandomForestRegressor(**FEW),
        ensemble.GradientBoostingRegressor(**FEW),
        linear_model.Ridge(),
        *(svm.SVR(kernel=kernel, coef0=0.5) for kernel in KERNELS),
    ],
    ids=str,
)
def test_regressors_predict_the_same_values(estimator):
    (y,) = converted(estimator.fit(TRAIN, SIGNAL))
    np.testing.assert_allclose(y[:, 0], estimator.predict(TEST), atol=1e-4)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.RandomForestClassifier(**FEW),
        ensemble.GradientBoostingClassifier(**FEW),
        linear_model.LogisticRegression(),
    ],
    ids=str,
)
def test_classifiers_give_the_same_labels_and_probabilities(estimator, count):
    labels, maps = converted(estimator.fit(TRAIN, classes(count)))
    np.testing.assert_array_equal(labels, estimator.predict(TEST))
    probabilities = [[row[label] for label in range(count)] for row in maps]
    np.testing.assert_allclose(probabilities, estimator.predict_proba(TEST), atol=1e-5)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("kernel", KERNELS)
def test_support_vector_classifiers_give_the_same_labels(kernel, count):
    estimator = svm.SVC(kernel=kernel, decision_function_shape="ovo").fit(TRAIN, classes(count))
    np.testing.assert_array_equal(converted(estimator)[0], estimator.predict(TEST))


def test_a_preprocessing_pipeline_gives_the_same_features():
    steps = impute.SimpleImputer(), preprocessing.StandardScaler(), preprocessing.Normalizer("l1")
    fitted = pipeline.make_pipeline(*steps).fit(TRAIN)
    x = np.where(TEST > 1, np.float32("nan"), TEST)
    np.testing.assert_allclose(converted(fitted, x)[0], fitted.transform(x), atol=1e-5)
