"""The feature extractors against SciPy, OpenCV, PyWavelets and scikit-learn."""

from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np
import pywt
from scipy import fft
from sklearn.decomposition import PCA

from benchmarks.peer_benchmark import (
    FLOAT32_TOLERANCE,
    PeerBenchmark,
    check_values_match,
    make_loss_check,
)
from facelib import Eigenfaces, GaborJets, WaveletChannels
from facelib.features.sampling_grid import get_sampling_grid

N_SCALES = 5
N_ORIENTATIONS = 8
WAVELET_LEVEL = 3
N_EIGENFACES = 50


def iter_gabor_benchmarks(images: np.ndarray) -> Iterator[PeerBenchmark]:
    extractor = GaborJets()
    n_images, height, width = images.shape
    rows, columns = get_sampling_grid((height, width), extractor.points)
    kernels_by_scale = [make_kernels(extractor, scale) for scale in range(N_SCALES)]
    radii = [kernels.shape[1] // 2 for kernels in kernels_by_scale]
    spectra_by_scale = []
    for kernels, radius in zip(kernels_by_scale, radii, strict=True):
        fft_shape = [fft.next_fast_len(length + 2 * radius) for length in (height, width)]
        spectra_by_scale.append(fft.fft2(kernels, fft_shape))

    def filter_with_fft(image: np.ndarray) -> list[np.ndarray]:
        magnitudes = []
        for spectra, radius in zip(spectra_by_scale, radii, strict=True):
            padded_image = np.pad(image, radius, "symmetric")
            products = spectra * fft.fft2(padded_image, spectra.shape[1:])
            responses = fft.ifft2(products, overwrite_x=True)
            offset = 2 * radius  # The padding, plus the kernel's centre.
            magnitudes.append(np.abs(responses[:, rows[:, None] + offset, columns + offset]))
        return magnitudes

    def sample_opencv_response(image: np.ndarray, real_kernel: np.ndarray) -> np.ndarray:
        response = cv2.filter2D(image, -1, real_kernel.copy(), borderType=cv2.BORDER_REFLECT)
        return response[rows[:, None], columns]

    def filter_with_opencv(image: np.ndarray) -> list[np.ndarray]:
        magnitudes = []
        for kernels in kernels_by_scale:
            for kernel in kernels:
                real_response = sample_opencv_response(image, kernel.real)
                imaginary_response = sample_opencv_response(image, kernel.imag)
                magnitudes.append(np.hypot(real_response, imaginary_response))
        return magnitudes

    def extract_jets(filter_image: Callable[[np.ndarray], list[np.ndarray]]) -> np.ndarray:
        magnitudes = np.array([filter_image(image) for image in images])
        magnitudes = magnitudes.reshape(n_images, N_SCALES, N_ORIENTATIONS, -1)
        return np.moveaxis(magnitudes, -1, 1)

    workload = f"Gabor jets, {n_images} of {height}×{width}"
    yield PeerBenchmark(
        workload,
        "SciPy FFT",
        partial(extractor.transform, images),
        partial(extract_jets, filter_with_fft),
        check_values_match,
        target_speedup=8,
    )
    yield PeerBenchmark(
        workload,
        "OpenCV filter2D",
        partial(extractor.transform, images),
        partial(extract_jets, filter_with_opencv),
        check_values_match,
        target_speedup=20,
    )


def make_kernels(extractor: GaborJets, scale: int) -> np.ndarray:
    """Return one scale's kernel for each orientation."""
    kernels = [extractor.kernel(scale, orientation) for orientation in range(N_ORIENTATIONS)]
    return np.array(kernels, np.complex64)


def make_wavelet_benchmark(images: np.ndarray) -> PeerBenchmark:
    def transform_with_pywavelets() -> np.ndarray:
        approximation, details, *_ = pywt.wavedec2(images, "db2", "periodization", WAVELET_LEVEL)
        horizontal, vertical, diagonal = details
        detail_magnitude = np.sqrt(horizontal**2 + vertical**2 + diagonal**2)
        return np.hstack([approximation, detail_magnitude]).reshape(len(images), -1)

    return PeerBenchmark(
        f"level-{WAVELET_LEVEL} channels, {len(images)} images",
        "PyWavelets",
        partial(WaveletChannels(level=WAVELET_LEVEL).transform, images),
        transform_with_pywavelets,
        check_values_match,
        target_speedup=5,
    )


def make_eigenface_benchmark(images: np.ndarray) -> PeerBenchmark:
    pixels = images.reshape(len(images), -1)
    centred_pixels = pixels - pixels.mean(axis=0, dtype=float)

    def compute_residual(components: np.ndarray) -> float:
        reconstruction = centred_pixels @ components.T @ components
        return np.linalg.norm(centred_pixels - reconstruction)

    return PeerBenchmark(
        f"{N_EIGENFACES} eigenfaces, {len(images)} images",
        "scikit-learn PCA",
        lambda: Eigenfaces(N_EIGENFACES).fit(images).components_,
        lambda: PCA(N_EIGENFACES, random_state=0).fit(pixels).components_,
        make_loss_check("residual", compute_residual, FLOAT32_TOLERANCE),
        target_speedup=3,
    )
