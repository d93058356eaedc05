"""The `gabor-fusion` recogniser, built from both papers' features. Notebook 08 has its ablation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context

from facelib._validation import check_bool, check_number
from facelib.features import gabor_phase
from facelib.features.gabor import GaborJets
from facelib.features.gabor_phase import View
from facelib.features.illumination import correct_gamma, normalise
from facelib.features.pooling import GABOR_GRID, normalise_rows, pool_feature_maps
from facelib.features.wavelets import WaveletChannels
from facelib.maps.rounding import snap
from facelib.recognition.base import Recognizer
from facelib.recognition.fusion_classifier import FusionClassifier

MAGNITUDE_SCALES = (0, 2, 4, 6)
N_ORIENTATIONS = 8
ROTATED_VIEWS = [View(rotation, zoom) for rotation in (-6, 6) for zoom in (1.08, 1 / 1.08)]


@dataclass(eq=False, repr=False)
class GaborFusion(Recognizer):
    """Score-level fusion of Gabor magnitude and Gabor phase.

    A subject's score is `shape_weight` × gate × magnitude score + `texture_weight` × phase score.
    The magnitude score is a ridge regression on pooled Gabor magnitudes and the wavelet average
    channel. It tolerates misalignment and expression, but not strong illumination changes, so the
    gate turns it off for a probe that is illuminated unlike every gallery image. The phase score
    matches fine Gabor phase patch by patch, and is insensitive to illumination.

    Parameters
    ----------
    lighting : str, default="tan-triggs"
        The illumination normalisation of the magnitude features, as in `normalise`. The phase
        features always use gamma correction alone.
    average_weight : float, default=0.2
        The squared norm of the wavelet average channel, relative to that of the Gabor magnitudes.
    mirror : bool, default=True
        Augment the gallery with mirrored images, for both scores.
    turn : float, default=0.08
        Augment the magnitude features with shifts of ± this fraction of the width, to model yaw.
    shrinkage : float, default=0.5
        The ridge penalty, relative to the total variance of the magnitude features.
    search : int, default=4
        The maximum vertical shift of a phase patch, in steps of two pixels. The maximum
        horizontal shift is twice as large.
    shape_weight : float, default=1.0
        The weight of the magnitude score.
    texture_weight : float, default=8.0
        The weight of the phase score.
    gate : bool, default=True
        Whether to gate the magnitude score. Otherwise the gate weight is always 1.
    random_state : object, default=None
        Unused, since the method is deterministic.
    align : bool, default=True
        Augment the phase features with four rotated and zoomed views.

    Attributes
    ----------
    model_ : FusionClassifier
        The fitted classifier.
    """

    described_by = ("lighting", "average_weight", "mirror", "turn", "align")

    lighting: str = "tan-triggs"
    average_weight: float = 0.2
    mirror: bool = True
    turn: float = 0.08
    shrinkage: float = 0.5
    search: int = 4
    shape_weight: float = 1.0
    texture_weight: float = 8.0
    gate: bool = True
    random_state: Any = None
    align: bool = True

    def _build(self, labels: np.ndarray) -> FusionClassifier:
        return FusionClassifier(
            self.shrinkage, self.search, self.shape_weight, self.texture_weight, self.gate
        )

    def _describe(self, images: np.ndarray) -> np.ndarray:
        return self._extract_fields(images, augment=True)

    def _describe_probes(self, images: np.ndarray) -> np.ndarray:
        with config_context(transform_output="default"):
            return self._extract_fields(images, augment=False)

    def _extract_fields(self, images: np.ndarray, augment: bool) -> np.ndarray:
        """Return a structured array. Only enrolment reads the views that `augment` adds."""
        self._check_extractor_parameters()
        images = gabor_phase.resize_to_working_size(images)
        corrected = np.array([correct_gamma(image) for image in images])
        corrected = corrected.astype(np.float32).astype(float)  # The precision of warped views.
        thumbnails = WaveletChannels("haar", 3, ["average"]).transform(images)
        fields = {
            "magnitudes": self._extract_magnitudes(images, augment).astype(np.float32),
            "probe_code": gabor_phase.encode_phase(corrected, gabor_phase.PROBE_GRID),
            "thumbnail": normalise_rows(thumbnails),
        }
        if augment:
            fields["gallery_codes"] = gabor_phase.encode_views(corrected, self._get_views())
        dtype = [(name, values.dtype, values.shape[1:]) for name, values in fields.items()]
        return np.rec.fromarrays(list(fields.values()), dtype=dtype).view(np.ndarray)

    def _check_extractor_parameters(self) -> None:
        check_number("average_weight", self.average_weight, min_val=0)
        check_number("turn", self.turn)
        check_bool("mirror", self.mirror)
        check_bool("align", self.align)

    def _get_views(self) -> list[View]:
        views = [View()]
        if self.mirror:
            views.append(View(is_mirrored=True))
        if self.align:
            views.extend(ROTATED_VIEWS)
        return views

    def _extract_magnitudes(self, images: np.ndarray, augment: bool) -> np.ndarray:
        """Return shape (n_images, n_views, n_features). View 0 is the unaugmented image."""
        filter_bank = GaborJets(GABOR_GRID, MAGNITUDE_SCALES, N_ORIENTATIONS, sigma=np.pi)
        jets = np.sqrt(filter_bank.transform(normalise(images, self.lighting)).round(9))
        jets = jets.transpose(0, 2, 3, 1).reshape(len(images), -1, N_ORIENTATIONS, *GABOR_GRID)
        average = WaveletChannels("haar", 2).bands(images)["average"]

        feature_maps = [(jets, average)]
        if augment and self.mirror:  # Mirroring also maps orientation u to -u.
            mirrored_jets = jets[:, :, -np.arange(N_ORIENTATIONS), :, ::-1]
            feature_maps.append((mirrored_jets, average[..., ::-1]))
        shifts = (0, self.turn, -self.turn) if augment and self.turn else (0,)

        views = []
        for jet_maps, average_map in feature_maps:
            for shift in shifts:
                jet_vectors = _pool_to_unit_vectors(jet_maps, shift)
                average_vectors = _pool_to_unit_vectors(average_map, shift)
                views.append(np.hstack([jet_vectors, self.average_weight**0.5 * average_vectors]))
        return np.stack(views, axis=1)


def _pool_to_unit_vectors(feature_maps: np.ndarray, shift: float) -> np.ndarray:
    return normalise_rows(snap(pool_feature_maps(feature_maps, shift)).astype(float))
