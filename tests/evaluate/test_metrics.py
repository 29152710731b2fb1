"""Each metric against an answer reached another way."""

import itertools
import math

import lpips
import numpy as np
import pytest
import timm
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter
from safetensors import safe_open
from scipy import linalg
from skimage import data, metrics

from keepform import evaluate
from keepform.errors import InputError
from keepform.evaluate.metrics.copies import is_copy
from keepform.evaluate.metrics.diversity import lpips_diversity
from keepform.evaluate.metrics.edges import edge_reconstruction
from keepform.evaluate.metrics.frechet import fit_gaussian, frechet_distance
from keepform.evaluate.metrics.kappa import agreement_rate, cohens_kappa
from keepform.evaluate.metrics.lettering import ocr_accuracy
from keepform.evaluate.metrics.sifid import INCEPTION
from keepform.perception.edges import canny
from keepform.perception.hub import VGG, model_folder


def textbook_frechet(a, b):
    first, second = np.cov(a.T), np.cov(b.T)
    return np.square(a.mean(0) - b.mean(0)).sum() + np.trace(first + second - 2 * linalg.sqrtm(first @ second).real)


def frechet(a, b):
    return frechet_distance(*(fit_gaussian(torch.from_numpy(each)) for each in (a, b)))


@given(st.integers(0, 999), st.integers(2, 8))
def test_frechet_distance_is_the_textbook_formula(seed, features):
    random = np.random.default_rng(seed)
    a, b = (random.normal(size=(count, features)) @ random.normal(size=(features, features)) for count in (40, 25))
    assert frechet(a, b) == pytest.approx(textbook_frechet(a, b), rel=1e-5)


def test_frechet_distance_is_exact_with_fewer_pictures_than_features():
    a = np.random.default_rng(0).normal(size=(3, 2048))
    assert frechet(a, a + 0.5) == pytest.approx(2048 * 0.25)


@pytest.mark.filterwarnings("ignore:Matrix is singular")  # some channels never fire
def test_sifid_matches_the_whole_inception_network(cat):
    network = timm.create_model(f"local-dir:{model_folder(INCEPTION)}", pretrained=True).eval()

    def features(image):
        x = torch.from_numpy(np.array(image)).permute(2, 0, 1)[None] / 127.5 - 1
        with torch.no_grad():
            x = network.Conv2d_2b_3x3(network.Conv2d_2a_3x3(network.Conv2d_1a_3x3(x)))
        return x[0].flatten(1).T.double().numpy()

    blurred = cat.filter(ImageFilter.GaussianBlur(2))
    assert evaluate.sifid(cat, blurred) == pytest.approx(textbook_frechet(features(cat), features(blurred)), rel=1e-3)
    assert evaluate.sifid(cat, cat) == pytest.approx(0, abs=1e-8)


def test_structure_falls_when_the_object_is_cut_up(cat):
    pixels = np.asarray(cat)
    tiles = pixels.reshape(4, 20, 6, 20, 3)[[2, 0, 3, 1]][:, :, [4, 1, 5, 0, 3, 2]].reshape(pixels.shape)
    assert evaluate.structure(cat, tiles) < 0.8 < 0.93 < evaluate.structure(cat, pixels[:, ::-1])


@pytest.mark.filterwarnings("ignore::UserWarning")  # lpips calls torchvision in a deprecated way
def test_lpips_diversity_is_the_mean_of_the_reference_implementation_over_pairs():
    reference = lpips.LPIPS(net="vgg", pnet_rand=True, verbose=False)
    with safe_open(model_folder(VGG) / "model.safetensors", "pt") as weights:
        names = {key: "features." + key.partition(".")[2] for key in reference.net.state_dict()}
        reference.net.load_state_dict({key: weights.get_tensor(name) for key, name in names.items()})
    crops = np.stack([data.astronaut()[at : at + 40, 150:200] for at in (0, 60, 120, 300)])
    pictures = torch.from_numpy(crops).permute(0, 3, 1, 2) / 255
    with torch.no_grad():
        each = [float(reference(a, b, normalize=True)) for a, b in itertools.combinations(pictures.split(1), 2)]
    assert lpips_diversity(pictures) == pytest.approx(np.mean(each), rel=1e-4)


@given(st.integers(-20, 20), st.integers(-20, 20), st.booleans())
def test_a_shifted_or_mirrored_photo_is_a_copy(right, down, mirrored):
    gravel = data.gravel() / 255
    shifted = gravel[30 + down : 105 + down, 30 + right : 130 + right]
    assert is_copy(gravel[30:105, 30:130], shifted[:, ::-1] if mirrored else shifted)
    assert not is_copy(gravel[230:305, 230:330], shifted)


def test_psnr_and_ssim_match_scikit_image(cat):
    a, b = np.asarray(cat), np.asarray(cat.filter(ImageFilter.GaussianBlur(1)))
    expected = metrics.structural_similarity(a, b, channel_axis=2, gaussian_weights=True, use_sample_covariance=False)
    assert evaluate.ssim(a, b) == pytest.approx(expected, abs=1e-4)
    assert evaluate.psnr(a, b) == pytest.approx(metrics.peak_signal_noise_ratio(a, b), abs=1e-4)


@given(st.integers(0, 999), st.integers(0, 30), st.integers(1, 40))
def test_masked_scores_see_only_the_mask(seed, corner, error):
    random = np.random.default_rng(seed)
    reference, noise = random.integers(0, 200, (2, 40, 48, 3), dtype=np.uint8)
    mask = np.zeros((40, 48), bool)
    mask[corner : corner + 12, corner : corner + 15] = True
    inside = np.where(mask[..., None], reference + np.uint8(error), reference)
    both = np.where(mask[..., None], inside, noise)
    whole_map = metrics.structural_similarity(
        reference, inside, channel_axis=2, gaussian_weights=True, use_sample_covariance=False, full=True
    )[1]
    assert evaluate.psnr(reference, both, mask) == pytest.approx(20 * math.log10(255 / error), abs=1e-3)
    assert evaluate.ssim(reference, both, mask) == pytest.approx(whole_map[mask].mean(), abs=1e-4)


def test_psnr_refuses_what_it_cannot_compare(cat):
    with pytest.raises(InputError, match="one size"):
        evaluate.psnr(cat, cat.resize((60, 40)))
    with pytest.raises(InputError, match="selects nothing"):
        evaluate.psnr(cat, cat, np.zeros((80, 120), bool))


def test_kappa_on_a_worked_example():
    # 20 yes-yes, 5 yes-no, 10 no-yes, 15 no-no: observed 0.7, chance 0.5.
    first, second = "y" * 25 + "n" * 25, "y" * 20 + "n" * 5 + "y" * 10 + "n" * 15
    assert (agreement_rate(first, second), cohens_kappa(first, second)) == pytest.approx((0.7, 0.4))
    assert cohens_kappa("yyy", "yyy") is None


@given(st.lists(st.tuples(st.integers(-1, 1), st.integers(-1, 1)), min_size=1))
def test_kappa_is_symmetric_and_never_above_the_agreement_rate(labels):
    first, second = zip(*labels, strict=True)
    kappa = cohens_kappa(first, second)
    assert kappa == cohens_kappa(second, first)
    assert len({*first, *second}) == 1 if kappa is None else -1 - 1e-9 <= kappa <= agreement_rate(first, second) + 1e-9


def test_ocr_accuracy_counts_exact_lines_in_any_order():
    assert ocr_accuracy(["OLIVE OIL", "1984", "光韵"], ["EXIT", "光韵", "OLIVEOIL", "1934"]) == pytest.approx(2 / 3)


def test_edge_reconstruction_counts_wrong_pixels(cat):
    true = canny(cat)
    drawn = true.copy()
    drawn[:40] = False
    lost = int(true[:40].sum())
    scores = edge_reconstruction(cat, Image.fromarray(np.where(drawn, 204, 51).astype(np.uint8)))
    assert scores["edge_psnr"] == pytest.approx(10 * math.log10(true.size / lost))
    assert scores["edge_f1"] == pytest.approx(2 * drawn.sum() / (2 * drawn.sum() + lost))
