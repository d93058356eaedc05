"""One preprocessing decision for each gallery, which its probes inherit."""

import numpy as np
import pytest
from PIL import Image
from skimage import data

from facelib import Faces, load_faces, recognizer
from facelib.data import ProbeSizeError
from facelib.photos import preprocessing
from tests.photos.helpers import colourise, get_note_rows, skip_unless_available, to_pixels

N_SUBJECTS = 8


@pytest.fixture(scope="module")
def write_faces(write_directory, get_face):
    """Write the given shots of each subject, after `transform`, with a subdirectory for each."""

    def write_shots(shots, transform=Image.Image.copy):
        return write_directory(
            {
                f"{subject}/{shot}.png": transform(get_face(subject, shot))
                for subject in range(N_SUBJECTS)
                for shot in shots
            }
        )

    return write_shots


@pytest.fixture(scope="module")
def precropped_gallery(write_faces):
    return load_faces(write_faces(range(3)))


def enlarge_image(image):
    return image.resize((2 * image.width, 2 * image.height))


@pytest.mark.parametrize("size", [(92, 112), (64, 64), (100, 100), (24, 24), (270, 330)])
def test_precropped_gallery_loads_pixel_for_pixel(write_faces, get_face, size):
    gallery = load_faces(write_faces([0], lambda image: image.resize(size)))
    expected = [get_face(subject).resize(size) for subject in range(N_SUBJECTS)]
    np.testing.assert_array_equal(to_pixels(gallery), expected)
    assert "pre-cropped, so kept pixel for pixel" in gallery.summary
    assert not gallery.cropped


@skip_unless_available("yaleb")
@pytest.mark.parametrize("size", [(168, 192), (84, 96), (64, 64), (32, 32)])
def test_precropped_yale_b_loads_pixel_for_pixel_at_any_size(write_directory, size):
    images = [
        Image.fromarray(pixels).resize(size) for pixels in to_pixels(load_faces("yaleb")[::41])
    ]
    gallery = load_faces(
        write_directory({f"{index}/1.png": image for index, image in enumerate(images)})
    )
    np.testing.assert_array_equal(to_pixels(gallery), images)


@pytest.mark.parametrize(
    "name", ["orl", pytest.param("yaleb", marks=skip_unless_available("yaleb"))]
)
def test_precropped_probes_from_named_set_load_pixel_for_pixel(name, write_directory):
    pixels = to_pixels(load_faces(name))
    expected = pixels[:: len(pixels) // 12]
    files = {f"{index}.png": Image.fromarray(image) for index, image in enumerate(expected)}
    actual = to_pixels(load_faces(write_directory(files)))
    np.testing.assert_array_equal(actual, expected)


def test_compressed_occluded_and_colourised_crops_are_precropped(
    get_face, encode_image, write_directory
):
    occluded_face = get_face(0)
    occluded_face.paste(0, (15, 44, 77, 58))
    files = {
        "1.jpg": encode_image(get_face(1), "JPEG", quality=30),
        "2.png": occluded_face,
        "3.png": colourise(get_face(2)),
    }
    assert not load_faces(write_directory(files)).cropped


def test_precropped_gallery_scans_only_a_sample(write_faces, monkeypatch):
    scanned_images = []
    detect_faces = preprocessing.detect_faces

    def record_scan(image):
        scanned_images.append(image)
        return detect_faces(image)

    monkeypatch.setattr(preprocessing, "detect_faces", record_scan)
    assert len(load_faces(write_faces(range(10)))) == 80
    assert len(scanned_images) == 15


def test_precropped_gallery_without_detected_face_is_logged(write_directory, caplog):
    textures = {"a/1.png": data.brick(), "b/1.png": data.grass()}
    load_faces(
        write_directory({path: Image.fromarray(item[:64, :64]) for path, item in textures.items()})
    )
    assert "no face was detected in a sample" in caplog.text


def test_gallery_of_mixed_sizes_is_aligned(write_directory, get_face):
    gallery = load_faces(
        write_directory({"a/1.png": get_face(1), "b/1.png": enlarge_image(get_face(2))})
    )
    assert gallery.cropped
    assert "each face was detected and aligned" in gallery.summary


def test_gallery_above_pixel_limit_is_aligned(write_faces):
    assert load_faces(write_faces([0], lambda image: image.resize((275, 335)))).cropped


def test_small_portraits_are_aligned_and_image_without_face_is_excluded(
    write_directory, get_face, make_portrait
):
    files = {
        f"{subject}/1.png": make_portrait(get_face(subject)).reduce(2) for subject in range(1, 5)
    }
    files["1/scene.png"] = Image.fromarray(data.coffee()).resize((240, 180))
    gallery = load_faces(write_directory(files))
    assert gallery.cropped
    assert get_note_rows(gallery) == [["1/scene.png", "no face found", False]]


@pytest.mark.parametrize("scales", [(1, 1.5, 2), (1.5, 2, 3), (8, 8, 8)])
def test_crop_false_resizes_mixed_or_large_images_to_standard_size(
    scales, get_face, orl_pixels, write_directory
):
    files = {
        f"{subject}/1.png": get_face(subject).resize((int(92 * scale), int(112 * scale)))
        for subject, scale in enumerate(scales)
    }
    faces = load_faces(write_directory(files), crop=False)
    assert not faces.cropped
    assert np.abs(255 * faces.images - orl_pixels[:3, 0]).mean() < 2


def test_crop_false_keeps_small_size_only_if_uniform(get_face, write_directory):
    files = {f"{subject}/1.png": get_face(subject).resize((64, 64)) for subject in range(3)}
    uniform_faces = load_faces(write_directory(files), crop=False)
    np.testing.assert_array_equal(to_pixels(uniform_faces)[0], files["0/1.png"])

    root = write_directory(files | {"3/1.png": get_face(3).resize((100, 120))})
    actual = load_faces(root, crop=False).images[0]
    expected = load_faces(root / "0/1.png", crop=False, size=(112, 92)).images[0]
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("form", ["gallery", "size"])
def test_rotated_probes_of_precropped_gallery_stay_unchanged(
    precropped_gallery, write_faces, get_face, form
):
    options = {"gallery": {"gallery": precropped_gallery}, "size": {"size": (112, 92)}}[form]
    directory = write_faces([7], lambda image: image.rotate(5))
    probes = load_faces(directory, queries=True, **options)
    expected = [get_face(subject, 7).rotate(5) for subject in range(N_SUBJECTS)]
    np.testing.assert_array_equal(to_pixels(probes), expected)


def test_probes_with_gallery_are_unlabelled(precropped_gallery, write_faces):
    assert set(load_faces(write_faces([7]), gallery=precropped_gallery).people) == {""}


def test_probe_of_other_size_raises_with_both_remedies(precropped_gallery, write_faces, orl):
    directory = write_faces([7], enlarge_image)
    for gallery in (precropped_gallery, precropped_gallery[:2], Faces(orl.images, orl.people)):
        with pytest.raises(ProbeSizeError, match="224×184.*112×92.*crop=False.*crop=True"):
            load_faces(directory, gallery=gallery)


def test_enlarged_probes_with_crop_false_match_originals(precropped_gallery, write_faces):
    expected = load_faces(write_faces([7]), gallery=precropped_gallery)
    actual = load_faces(write_faces([7], enlarge_image), gallery=precropped_gallery, crop=False)
    assert np.abs(actual.images - expected.images).mean() < 0.01


def test_crop_true_on_both_sides_identifies_photos(write_faces, make_portrait):
    gallery = load_faces(write_faces(range(3), lambda image: image.resize((100, 122))), crop=True)
    probes = load_faces(write_faces([7], make_portrait), gallery=gallery)
    model = recognizer("gabor-fusion").fit(gallery.images, gallery.people)
    assert model.predict(probes.images).tolist() == [str(index) for index in range(N_SUBJECTS)]


def test_crop_true_on_probes_alone_raises(precropped_gallery, write_faces):
    with pytest.raises(ValueError, match="Load the gallery with crop=True too"):
        load_faces(write_faces([7]), gallery=precropped_gallery, crop=True)


def test_probes_of_aligned_gallery_are_aligned_though_precropped(write_faces):
    directory = write_faces([0])
    gallery = load_faces(directory, crop=True, size=(64, 56))
    np.testing.assert_array_equal(load_faces(directory, gallery=gallery).images, gallery.images)


@pytest.mark.parametrize("options", [{"size": (56, 46)}, {"crop": False, "size": (56, 46)}])
def test_probes_of_resized_gallery_are_resized_identically(write_faces, options):
    directory = write_faces([0])
    gallery = load_faces(directory, **options)
    np.testing.assert_array_equal(load_faces(directory, gallery=gallery).images, gallery.images)


def test_probes_of_crop_false_gallery_stay_whole_at_any_size(write_faces, make_portrait):
    gallery = load_faces(write_faces([0], make_portrait), crop=False)
    assert not load_faces(write_faces([1], enlarge_image), gallery=gallery).cropped


def test_size_form_aligns_photos_to_standard_size(write_faces, make_portrait):
    assert load_faces(write_faces([0], make_portrait), queries=True, size=(112, 92)).cropped


def test_size_form_keeps_probes_precropped_at_that_size(write_faces):
    directory = write_faces([0], lambda image: image.resize((64, 64)))
    assert not load_faces(directory, queries=True, size=(64, 64)).cropped


def test_size_form_raises_where_alignment_is_ambiguous(write_faces, make_portrait):
    directory = write_faces([0], make_portrait)
    with pytest.raises(ValueError, match="Pass gallery="):
        load_faces(directory, queries=True, size=(64, 64))
    probes = load_faces(directory, queries=True, size=(64, 64), crop=True)
    assert probes.images.shape[1:] == (64, 64)


@pytest.mark.parametrize("size", [(10**6, 10**6), (1, 4000), (4096, 4096)])
def test_absurd_size_raises_value_error(write_faces, size):
    for source in ("orl", write_faces(range(10))):
        with pytest.raises(ValueError, match="size"):
            load_faces(source, size=size)
