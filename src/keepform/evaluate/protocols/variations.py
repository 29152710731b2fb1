"""StructDiff's Table I: are variations of one photo faithful to it, whole, and different from each other?"""

from collections import Counter

import torch
from PIL import Image
from torchvision.transforms.functional import to_tensor

from keepform.devices import pick_device
from keepform.errors import require_extra
from keepform.evaluate.metrics import quality
from keepform.evaluate.metrics.copies import is_copy
from keepform.evaluate.metrics.diversity import lpips_diversity, pixel_diversity
from keepform.evaluate.metrics.frechet import frechet_distance
from keepform.evaluate.metrics.novelty import novelty
from keepform.evaluate.metrics.pixels import check_small
from keepform.evaluate.metrics.sifid import INCEPTION, patch_statistics
from keepform.evaluate.metrics.structure import WHOLE, loaded_encoder
from keepform.evaluate.report import Report
from keepform.evaluate.rows import Row, Scores, means
from keepform.evaluate.samples import Samples, in_colours_of, list_samples, same_shape, shrunk, some_of
from keepform.files.picture import Picture
from keepform.files.reading import PictureSource, read_picture
from keepform.perception.features import STRUCTURE_MODEL
from keepform.perception.hub import VGG, public_name
from keepform.progress import Progress, Step, silent


def variations(
    photo: PictureSource,
    samples: Samples,
    *,
    lpips: bool = True,
    iqa: bool = False,
    sifid_model: str = INCEPTION,
    structure_model: str = STRUCTURE_MODEL,
    lpips_model: str = VGG,
    device: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Scores a folder or list of pictures, each shrunk to at most 256 px.

    Keys: samples, sifid, novelty, structure, whole, diversity, copies; lpips unless turned off; musiq and dbcnn with
    `iqa`.
    """
    place, original = pick_device(device), read_picture(photo)
    if lpips:
        require_extra("evaluate", "lpips", needed_by="LPIPS")
    reference, images, notes = _at_one_scale(original, list_samples(samples, photo))
    rate = quality.Quality(place) if iqa else None
    encoder = loaded_encoder(structure_model, place)

    source, pixels = to_tensor(reference)[None], torch.stack([to_tensor(image) for image in images.values()])
    statistics, embedding = patch_statistics(source, sifid_model, place), encoder.embed_whole(source)[0]
    aligned = source.shape[2:] == pixels.shape[2:]
    rows = []
    for (name, image), sample in zip(images.items(), pixels.split(1), strict=True):
        cosine = float(encoder.embed_whole(sample)[0] @ embedding)
        figures: Scores = {
            "sifid": frechet_distance(statistics, patch_statistics(sample, sifid_model, place)),
            "novelty": novelty(reference, image),
            "structure": cosine,
            "whole": int(cosine >= WHOLE),
            "copies": int(is_copy(source[0].mean(0).numpy(), sample[0].mean(0).numpy())) if aligned else None,
            **(rate(sample) if rate else {}),
        }
        rows.append(Row(name, figures, picture=image.copy))
        progress(Step("Scoring", len(rows), len(images)))

    scores: Scores = {"samples": len(rows), **means(rows), "diversity": pixel_diversity(source, pixels)}
    settings = {
        "Photo": original.name,
        "Scored at": f"{pixels.shape[3]}x{pixels.shape[2]} px",
        "SIFID encoder": public_name(sifid_model),
        "Structure encoder": encoder.name,
    }
    if lpips:
        scores["lpips"] = lpips_diversity(pixels, lpips_model, place, progress)
        settings["LPIPS encoder"] = public_name(lpips_model)
    if iqa:
        settings["MUSIQ and DB-CNN"] = "pyiqa, KonIQ-10k weights"
    if len(rows) == 1:
        notes.append("Diversity needs at least two pictures.")
    elif scores["diversity"] is None:
        notes.append("Pixel diversity is relative to the photo's contrast, and this photo has none.")
    if structure_model != STRUCTURE_MODEL:
        notes.append(f"The threshold for Whole, {WHOLE}, was chosen for {STRUCTURE_MODEL}.")
    return Report("variations", scores, rows, settings, notes, [Row(original.name, picture=reference.copy)])


def _at_one_scale(
    photo: Picture, samples: dict[str, PictureSource]
) -> tuple[Image.Image, dict[str, Image.Image], list[str]]:
    """Returns the photo, the samples of one size (the photo's if any has it, else the commonest), and notes."""
    full = in_colours_of(photo, photo)
    reference, notes = check_small(shrunk(full), photo.name), []
    images, sizes = {}, {}
    for name, source in samples.items():  # sizes count before shrinking, or a 2 x 2 sheet would pass for a sample
        picture = read_picture(source)
        images[name], sizes[name] = shrunk(in_colours_of(photo, picture)), picture.size
    wanted = photo.size if photo.size in sizes.values() else Counter(sizes.values()).most_common(1)[0][0]
    if others := [name for name in images if sizes[name] != wanted]:
        notes.append(f"Left out for having another size than the rest: {some_of(others)}.")
    images = {name: check_small(image, name) for name, image in images.items() if sizes[name] == wanted}
    size = next(iter(images.values())).size
    if size == reference.size:
        return reference, images, notes

    if not same_shape(size, full.size):
        notes.append(
            "No picture has the photo's shape. Check that they belong to this photo. Copies were not looked for, "
            "and SIFID also counts any difference in scale."
        )
    elif size[0] < reference.width:
        reference = full.resize(size, Image.Resampling.LANCZOS)
        notes.append("The photo was shrunk to the pictures' size.")
    else:
        images = {name: image.resize(reference.size, Image.Resampling.LANCZOS) for name, image in images.items()}
        notes.append("The pictures were resized to the photo's size.")
    return reference, images, notes
