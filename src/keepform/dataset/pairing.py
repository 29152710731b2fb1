"""From one subject to its pairs: the picture, its views, and the OCR filter."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from keepform.dataset.damage import DamagedPicture
from keepform.dataset.digests import file_digest, number, shuffled
from keepform.dataset.lettering import LetteringCheck
from keepform.dataset.makers import ImageMaker, NotMade, ViewMaker
from keepform.dataset.outcomes import Outcome, Verdict
from keepform.dataset.store import PictureStore
from keepform.dataset.subjects import Subject

SEEDS = 2**31  # services take a signed 32-bit seed


@dataclass(frozen=True)
class Pairing:
    """Makes `views` pairs for a subject from the `instructions`, which are turns, or scenes when `distilling`."""

    store: PictureStore
    image_maker: ImageMaker
    view_maker: ViewMaker
    check: LetteringCheck | None
    instructions: Sequence[str]
    views: int
    distilling: bool
    seed: int

    def outcomes(self, subject: Subject, stop: Event) -> list[Outcome]:
        """Makes and judges a subject's pairs. It asks for nothing more once `stop` is set."""
        try:
            seed = number(SEEDS, self.seed, subject.prompt, subject.take)
            photo = subject.photo or self.store.drawn(self.image_maker, subject.prompt, seed)
        except NotMade as error:
            return [Outcome(None, None, subject.prompt, _verdict(error))]
        # A turned view is the source and its photo the target, which is the picture that the prompt describes.
        if self.check and (verdict := self.check.alone(photo, "source" if self.distilling else "target")).reason:
            source, target = (photo, None) if self.distilling else (None, photo)
            return [Outcome(source, target, subject.prompt, verdict)]
        # Drawn from the photo's content, so that adding or renaming other photos changes no request.
        identity = file_digest(photo)
        outcomes = [Outcome(pair.source, pair.target, pair.prompt, notes=pair.notes) for pair in subject.pairs]
        for instruction in shuffled(self.instructions, self.seed, identity)[: self.views]:
            if stop.is_set():
                break
            view, verdict = self._view(photo, instruction, number(SEEDS, self.seed, identity, instruction))
            if self.check and view:
                verdict = self.check.pair(photo, view) if self.distilling else self.check.pair(view, photo)
            if self.distilling:
                outcomes.append(Outcome(photo, view, instruction, verdict))
            elif subject.pairs:
                outcomes += [Outcome(view, pair.target, pair.prompt, verdict, pair.notes) for pair in subject.pairs]
            else:
                outcomes.append(Outcome(view, photo, subject.prompt, verdict))
        return outcomes

    def _view(self, photo: Path, instruction: str, seed: int) -> tuple[Path | None, Verdict]:
        try:
            return self.store.redrawn(self.view_maker, photo, instruction, seed), Verdict()
        except NotMade as error:
            return None, _verdict(error)
        except DamagedPicture as error:
            return None, Verdict("unreadable", str(error))


def _verdict(error: NotMade) -> Verdict:
    return Verdict("refused" if error.refused else "failed", str(error))
