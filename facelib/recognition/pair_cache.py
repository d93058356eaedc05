"""A cache of probe-gallery scores that do not depend on the rest of the gallery."""

import hashlib
from collections.abc import Callable, Hashable

import numpy as np


def hash_array(values: np.ndarray) -> int:
    """Return a signed 64-bit digest of the bytes of `values`."""
    return int.from_bytes(hashlib.sha256(values.tobytes()).digest()[:8], signed=True)


class PairScoreCache:
    """Lets `evaluate` match each pair of images once, however many splits contain it.

    Threads may share a cache. Entries are replaced atomically, so a race only repeats work.
    """

    def __init__(self) -> None:
        # For each probe: the sorted hashes of gallery images, and the scores against them.
        self._entries: dict[Hashable, tuple[np.ndarray, np.ndarray]] = {}

    def get_scores(
        self,
        probe_key: Hashable,
        gallery_hashes: np.ndarray,
        compute_scores: Callable[[np.ndarray], np.ndarray],
    ) -> np.ndarray:
        """Look up one probe's scores, and compute those that are missing.

        Parameters
        ----------
        probe_key : hashable
            Identifies the probe, and every parameter that affects its scores.
        gallery_hashes : ndarray of shape (n_images,)
            Identifies each gallery image.
        compute_scores : callable
            Maps a boolean mask of the gallery to the scores against the selected images.

        Returns
        -------
        scores : ndarray of shape (n_images,)
            The score against each gallery image.
        """
        hashes, scores = self._entries.get(probe_key, (gallery_hashes[:0], np.empty(0)))
        is_missing = ~np.isin(gallery_hashes, hashes)
        if is_missing.any():
            all_hashes = np.append(hashes, gallery_hashes[is_missing])
            all_scores = np.append(scores, compute_scores(is_missing))
            hashes, order = np.unique(all_hashes, return_index=True)
            scores = all_scores[order]
            self._entries[probe_key] = (hashes, scores)
        return scores[np.searchsorted(hashes, gallery_hashes)]
