"""Evaluation of classifiers over splits, into the one table that every metric reads."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from facelib._progress import track_progress
from facelib._validation import check_images, check_labels, check_same_scale, get_pixel_range
from facelib.data.faces import Faces
from facelib.recognition.class_scores import get_classes, predict_labels, predict_with_scores
from facelib.recognition.feature_cache import assemble_estimator, fit_classifier, get_extractor_key
from facelib.recognition.pair_cache import PairScoreCache
from facelib.study.comparing.estimators import clone_with_seed, is_thread_safe
from facelib.study.comparing.parallel import sweep
from facelib.study.comparing.shared_features import SharedFeatures, extract_shared_features
from facelib.study.comparing.splits import Split, check_splits, is_even
from facelib.study.comparing.trial_table import (
    check_column_names,
    get_score_columns,
    tabulate_outcomes,
)

type Measure = Callable[[Any, np.ndarray, np.ndarray], Mapping[str, Any]]

PROBE_BATCH_SIZE = 400  # Batches of probes run in parallel, in case there is only one split.


def evaluate(
    models: Mapping[Any, Any],
    faces: Faces,
    splits: Any,
    *,
    factors: Sequence[str] = ("method",),
    split_factor: str = "protocol",
    queries: Mapping[str, np.ndarray] | None = None,
    query_factor: str = "queries",
    measure: Measure | None = None,
) -> pd.DataFrame:
    """Fit a copy of each model on each split, and record its output for each probe.

    Parameters
    ----------
    models : dict
        Maps labels to classifiers of (n_images, height, width) arrays. Every `random_state` that
        is None gets the split's seed. Third-party classifiers are fitted one at a time.
    faces : Faces
        The images and their subjects.
    splits : list, splitter, int or dict
        `Split`s, (train, test) pairs, a scikit-learn splitter or a number of stratified folds; or
        a dict that maps protocol labels to any of those.
    factors : list of str, default=("method",)
        A column name for each part of the model labels, which are tuples if there are several.
    split_factor : str, default="protocol"
        The column for the keys of `splits`, if that is a dict.
    queries : dict, default=None
        Maps labels to distorted copies of all the images, which replace the originals as probes.
    query_factor : str, default="queries"
        The column for the keys of `queries`.
    measure : callable, default=None
        Called as `measure(fitted_model, training_images, training_labels)`. It returns a dict of
        more columns, each a scalar or one value for each training image, averaged by subject.

    Returns
    -------
    trials : DataFrame
        One row for each model, split and probe, with these columns.

        - `method`, the factors, `split` and `image` identify the trial.
        - `person` is the true subject, `even` whether it is held out, `known` whether it is
          enrolled, and `trained` its number of gallery images.
        - `n_enrolled` is the number of enrolled subjects.
        - `named` is the prediction, and `correct` whether it is right; for an impostor, "unknown"
          is. `rank` is the rank of the true subject.
        - `score` is the top score, and "score of <subject>" each subject's.
        - The columns of `faces.meta` follow, unless their names are taken.
    """
    check_labels(faces.people, len(faces))
    if not (isinstance(models, Mapping) and models):
        raise ValueError(f'models must be a dict such as {{"mine": classifier}}; got {models!r}.')
    model_conditions = {label: _parse_model_label(label, factors) for label in models}
    protocols = _index_splits(splits, faces, split_factor)
    probe_sets = _check_probe_sets(queries, faces.images)

    condition_names = [split_factor] if isinstance(splits, Mapping) else []
    if queries:
        condition_names.append(query_factor)
    check_column_names(factors, "A factor")
    check_column_names(condition_names, "A factor", ["method", *factors])

    jobs = []
    for label, estimator in models.items():
        for conditions, split_index, split in protocols:
            jobs.append(_Job(estimator, model_conditions[label] | conditions, split_index, split))
    evaluator = _Evaluator(faces, probe_sets, query_factor if queries else None, measure)
    trials = pd.concat(evaluator.run_jobs(jobs))

    taken_names = [*trials.columns, *get_score_columns(faces.meta)]
    metadata = faces.meta.drop(columns=taken_names, errors="ignore")
    return trials.join(metadata, on="image").reset_index(drop=True)


def recall(model: Any, images: np.ndarray, people: np.ndarray) -> dict[str, np.ndarray]:
    """Measure training accuracy, which the Fuzzy-Face paper calls "recall". For `evaluate`.

    Parameters
    ----------
    model : estimator
        The fitted classifier.
    images : ndarray of shape (n_images, height, width)
        Its training images.
    people : ndarray of shape (n_images,)
        Their subject labels.

    Returns
    -------
    columns : dict
        "recall" is 100 for each correctly identified image, and 0 for the others.
    """
    y_pred = predict_labels(model, images, get_classes(model, people))
    return {"recall": np.where(y_pred == people, 100.0, 0.0)}


class _Job(NamedTuple):
    """One estimator on one split. `conditions` holds its values of the factor columns."""

    estimator: Any
    conditions: dict[str, Any]
    split_index: int
    split: Split

    def make_seeded_estimator(self) -> Any:
        return clone_with_seed(self.estimator, self.split.seed)


@dataclass
class _Evaluator:
    """The data and the caches that the jobs of one `evaluate` call share."""

    faces: Faces
    probe_sets: Mapping[Any, np.ndarray]
    query_factor: str | None
    measure: Measure | None
    pair_score_cache: PairScoreCache = field(default_factory=PairScoreCache)

    def __post_init__(self) -> None:
        self.is_held_out = is_even(self.faces.people)

    def run_jobs(self, jobs: list[_Job]) -> list[pd.DataFrame]:
        """Return each job's trials. Only one extractor's features are in memory at a time."""
        sample_image = self.faces.images[jobs[0].split.train[0]]
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for index, job in enumerate(jobs):
            key = get_extractor_key(job.estimator, job.make_seeded_estimator(), sample_image)
            groups[key].append(index)
        tables: dict[int, pd.DataFrame] = {}
        for indices in groups.values():
            tables |= self._run_group({index: jobs[index] for index in indices})
        return [tables[index] for index in range(len(jobs))]

    def _run_group(self, jobs: dict[int, _Job]) -> dict[int, pd.DataFrame]:
        """Run jobs that have the same feature extractor."""
        extractor = next(iter(jobs.values())).make_seeded_estimator()
        splits = [job.split for job in jobs.values()]
        features = extract_shared_features(extractor, self.faces.images, self.probe_sets, splits)

        parallel_jobs = {
            index: job
            for index, job in jobs.items()
            if is_thread_safe(job.estimator, self.faces.people[job.split.train])
        }
        run_in_parallel = partial(self._run_job, features=features, is_parallel=True)
        results = sweep(run_in_parallel, parallel_jobs.values())
        tables = dict(zip(parallel_jobs, results, strict=True))
        serial_indices = [index for index in jobs if index not in parallel_jobs]
        for index in track_progress(serial_indices):
            tables[index] = self._run_job(jobs[index], features, is_parallel=False)
        return tables

    def _run_job(self, job: _Job, features: SharedFeatures, is_parallel: bool) -> pd.DataFrame:
        train, test, _ = job.split
        y_train = self.faces.people[train]
        y_test = self.faces.people[test]
        estimator = job.make_seeded_estimator()
        classifier = fit_classifier(
            estimator, features.gallery[train], y_train, self.pair_score_cache
        )
        classes = get_classes(classifier, y_train)
        split_columns = {
            "split": job.split_index,
            "image": test,
            "even": self.is_held_out[test],
            "trained": (y_test[:, None] == y_train).sum(axis=1),
            "n_enrolled": len(classes),
        }
        split_columns |= self._compute_measures(job, estimator, classifier)

        tables = []
        for probe_label, probe_features in features.probe_sets.items():
            conditions = dict(job.conditions)
            if self.query_factor is not None:
                conditions[self.query_factor] = probe_label
            columns = {name: [level] * len(test) for name, level in conditions.items()}
            batch_size = PROBE_BATCH_SIZE if is_parallel else len(test)
            y_pred, scores = _classify(classifier, probe_features[test], classes, batch_size)
            tables.append(
                tabulate_outcomes(columns | split_columns, y_test, y_pred, scores, classes)
            )
        return pd.concat(tables)

    def _compute_measures(self, job: _Job, estimator: Any, classifier: Any) -> dict[str, Any]:
        if self.measure is None:
            return {}
        images = self.faces.images[job.split.train]
        y_train = self.faces.people[job.split.train]
        y_test = self.faces.people[job.split.test]
        model = assemble_estimator(estimator, classifier, images, y_train)
        measures = self.measure(model, images, y_train)
        if not isinstance(measures, Mapping | pd.Series):
            raise ValueError(f"measure must return a dict; got {type(measures).__name__}.")
        check_column_names(measures.keys(), "A measure", [*job.conditions, self.query_factor])

        columns = {}
        for name, values in measures.items():
            if np.ndim(values) > 0:
                subject_means = pd.Series(np.asarray(values)).groupby(y_train).mean()
                values = subject_means.reindex(y_test).to_numpy()
            columns[name] = values
        return columns


def _classify(
    classifier: Any, features: np.ndarray, classes: np.ndarray, batch_size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the predictions and the class scores, from parallel batches."""
    batches = [features[batch_slice] for batch_slice in gen_batches(len(features), batch_size)]
    results = sweep(lambda batch: predict_with_scores(classifier, batch, classes), batches)
    y_pred_batches, score_batches = zip(*results, strict=True)
    return np.concatenate(y_pred_batches), np.vstack(score_batches)


def _parse_model_label(label: Any, factors: Sequence[str]) -> dict[str, Any]:
    """Return the values of `method` and of the factor columns."""
    parts = label if isinstance(label, tuple) else (label,)
    if isinstance(factors, str) or len(parts) != len(factors):
        raise ValueError(f"factors must list a name for each part of {label!r}; got {factors!r}.")
    levels = [_get_level(part) for part in parts]
    method = ", ".join(map(str, levels)) if len(levels) > 1 else levels[0]
    return {"method": method} | dict(zip(factors, levels, strict=True))


def _get_level(label: Any) -> Any:
    return "None" if label is None else label  # pandas drops None when it groups.


def _index_splits(
    splits: Any, faces: Faces, split_factor: str
) -> list[tuple[dict[str, Any], int, Split]]:
    """Return the protocol column, the index and the `Split` of each split that has probes."""
    if isinstance(splits, Mapping):
        protocols = [({split_factor: _get_level(label)}, item) for label, item in splits.items()]
    else:
        protocols = [({}, splits)]
    if not protocols:
        raise ValueError("splits must have at least one protocol; got an empty dict.")
    return [
        (conditions, split_index, split)
        for conditions, protocol_splits in protocols
        for split_index, split in enumerate(check_splits(protocol_splits, faces))
        if len(split.test)
    ]


def _check_probe_sets(
    queries: Mapping[str, np.ndarray] | None, images: np.ndarray
) -> dict[Any, np.ndarray]:
    if queries is not None and not isinstance(queries, Mapping):
        raise ValueError(f"queries must be a dict of image arrays; got {type(queries).__name__}.")
    if not queries:
        return {None: images}
    probe_sets = {}
    for label, probes in queries.items():
        probes = check_images(probes)
        if probes.shape != images.shape:
            raise ValueError(
                f"queries[{label!r}] must have the shape of the images, {images.shape}; "
                f"got {probes.shape}."
            )
        check_same_scale(probes, get_pixel_range(images))
        probe_sets[_get_level(label)] = probes
    return probe_sets
