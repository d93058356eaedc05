"""A notebook's `context` parameter, and the rules on what its run may commit."""

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from joblib import Memory

from facelib import _paths
from facelib.data.faces import Faces
from facelib.data.sources import NAMED_SETS, load_faces

MAX_NAME_LENGTH = 40
PATH_DIGEST_LENGTH = 6


@dataclass(frozen=True)
class RunContext:
    """The settings in a notebook's `context` parameter. By default a run writes nothing.

    Attributes
    ----------
    write : str, default=None
        The directory for this run's tables, figures and verdicts.
    read : str, default=None
        The results directory with other notebooks' tables. By default, the committed one.
    tracked : bool, default=None
        Whether the notebook will be saved, with its outputs, over a file that git tracks. By
        default, whether it runs in the repository.
    load : dict, default={}
        Options of `load_faces` for the notebook's data.
    cache : str, default=None
        A directory that caches loaded images for the run's other notebooks.
    """

    write: str | None = None
    read: str | None = None
    tracked: bool | None = None
    load: dict[str, Any] = field(default_factory=dict)
    cache: str | None = None

    @property
    def results_directory(self) -> Path:
        """The directory from which other notebooks' results are read."""
        return Path(self.read).expanduser() if self.read else _paths.RESULTS

    @property
    def is_tracked(self) -> bool:
        """Whether the notebook's outputs may reach a tracked file."""
        if self.tracked is not None:
            return self.tracked
        # Jupyter starts a kernel beside its notebook, and some editors at the repository root.
        return Path.cwd().resolve() in (_paths.NOTEBOOKS, _paths.REPOSITORY_ROOT)

    def load_faces(self, source: str, **options: Any) -> Faces:
        """Call `load_faces` through the run's cache."""
        return Memory(self.cache, verbose=0).cache(load_faces)(source, **options)


def may_be_committed(datasets: Iterable[str], shows_people: bool = False) -> bool:
    """Return whether output from `datasets` may be tracked by git.

    Numbers and average faces of the named sets may. Images of individuals may only for ORL.
    """
    allowed_datasets = {"orl"} if shows_people else set(NAMED_SETS)
    return set(datasets) <= allowed_datasets


def get_dataset_name(source: str) -> str:
    """Return a source's subdirectory in the results: a set's name, or a name and a path digest."""
    if source in NAMED_SETS:
        return source
    path = Path(source).expanduser().resolve()
    slug = re.sub(r"[\W_]+", "-", path.name)[:MAX_NAME_LENGTH].strip("-") or "photos"
    path_digest = hashlib.sha256(os.fsencode(path)).hexdigest()[:PATH_DIGEST_LENGTH]
    return f"{slug}-{path_digest}"
