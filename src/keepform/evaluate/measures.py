"""What each key in a report stands for."""

from typing import Literal, NamedTuple


class Measure(NamedTuple):
    label: str
    better: Literal["higher", "lower", ""]
    meaning: str
    digits: int = 3


MEASURES = {
    # variations
    "samples": Measure("Pictures", "", "pictures scored"),
    "sifid": Measure("SIFID", "lower", "distance from the photo's patch statistics"),
    "structure": Measure("Structure", "higher", "DINO cosine to the photo; falls when objects break up"),
    "whole": Measure("Whole", "higher", "share with structure of at least 0.93"),
    "diversity": Measure("Pixel diversity", "higher", "deviation across pictures, over the photo's own"),
    "lpips": Measure("LPIPS diversity", "higher", "mean perceptual distance between two pictures"),
    "novelty": Measure("Novelty", "higher", "how unlike any part of the photo its shapes are"),
    "copies": Measure("Copies", "lower", "share that are the photo, shifted or mirrored"),
    "musiq": Measure("MUSIQ", "higher", "quality without a reference, about 0 to 100", 2),
    "dbcnn": Measure("DB-CNN", "higher", "quality without a reference, about 0 to 1"),
    # control
    "psnr_fg": Measure("PSNR-FG", "higher", "the object in its new place, in dB; 100 is identical", 2),
    "ssim_fg": Measure("SSIM-FG", "higher", "the object in its new place"),
    "psnr_bg": Measure("PSNR-BG", "higher", "outside the old and new place, in dB; 100 is identical", 2),
    "ssim_bg": Measure("SSIM-BG", "higher", "outside the old and new place"),
    "identical_bg": Measure("Identical-BG", "higher", "share of those pixels that did not change at all"),
    # subject
    "subjects": Measure("Subjects", "", "subjects with at least one picture"),
    "missing": Measure("Missing", "", "subject and prompt pairs without a picture"),
    "dino": Measure("DINO", "higher", "cosine to the subject's photos"),
    "clip_i": Measure("CLIP-I", "higher", "cosine to the subject's photos"),
    "clip_t": Measure("CLIP-T", "higher", "cosine to the prompt"),
    "fid": Measure("FID", "lower", "distance between all pictures and all photos", 2),
    "ocr": Measure("OCR accuracy", "higher", "share of the subject's lines of text that read exactly"),
    "edge_psnr": Measure("Edge PSNR", "higher", "stage 1's unchanged subject against its Canny map, in dB", 2),
    "edge_ssim": Measure("Edge SSIM", "higher", "the same two maps"),
    "edge_f1": Measure("Edge F1", "higher", "the same two maps, over exact pixels"),
    # judge
    "siqs_g": Measure("SIQS-G", "higher", "generation quality, out of 2", 2),
    "siqs_a": Measure("SIQS-A", "higher", "absence of distortion, out of 3", 2),
    "siqs": Measure("SIQS", "higher", "their sum, out of 5", 2),
    "sc": Measure("SC", "higher", "subject consistency, out of 10", 2),
    "pa": Measure("PA", "higher", "prompt adherence, out of 10", 2),
    "naturalness": Measure("Naturalness", "higher", "out of 10", 2),
    "cleanness": Measure("Cleanness", "higher", "freedom from artefacts, out of 10", 2),
    "pq": Measure("PQ", "higher", "each picture's lesser of naturalness and cleanness", 2),
    "questions": Measure("Questions", "", "questions put to the judge"),
    "cached": Measure("Cached", "", "answered by an earlier run"),
    "failures": Measure("Failures", "", "gave no valid score, and are in no mean"),
    # agreement
    "votes": Measure("Votes", "", "rows of preferences"),
    "pairs": Measure("Pairs", "", "distinct pairs of pictures"),
    "agreement": Measure("Agreement rate", "higher", "share of pairs with the same preference"),
    "kappa": Measure("Cohen's kappa", "higher", "0 is chance, 1 is perfect"),
}


def written(key: str, value: float | None) -> str:
    """A figure as tables show it."""
    if value is None:
        return "n/a"
    return str(value) if isinstance(value, int) else f"{value:.{MEASURES[key].digits}f}"
