"""One stage's training, from its checkpoint to its files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from accelerate import PartialState

from keepform.errors import InputError
from keepform.files.atomic import check_writable
from keepform.files.pairs import Pair
from keepform.progress import Progress, Step
from keepform.subject.adapters import WEIGHTS, Provenance, add_lora, save_adapter
from keepform.subject.training.card import CARD, write_card
from keepform.subject.training.checkpoints import CHECKPOINT, Checkpoint, save_checkpoint
from keepform.subject.training.curves import PLOT, TABLE, write_curves
from keepform.subject.training.encodings import Encodings
from keepform.subject.training.trainer import Trainer
from keepform.subject.training.validation import validation_loss, write_sheet

FILES = (CHECKPOINT, WEIGHTS, CARD, TABLE, PLOT)
SHEETS = "validation/step-*.png"


@dataclass(frozen=True)
class Stage:
    name: str
    folder: Path
    checkpoint: Checkpoint | None

    @classmethod
    def open(cls, name: str, output: Path, steps: int, resume: bool, force: bool) -> "Stage":
        """Refuses what would be overwritten or cannot be resumed. Writes nothing."""
        folder = output / name
        checkpoint = Checkpoint.read(folder / CHECKPOINT) if resume and (folder / CHECKPOINT).exists() else None
        if checkpoint is None and not force:
            if (folder / CHECKPOINT).exists():
                raise InputError(
                    f"{folder} holds a run. Pass --resume to go on, --force to start again, or another -o."
                )
            check_writable(folder.glob(SHEETS), force=False)
        if checkpoint is not None and len(checkpoint.losses) > steps:
            raise InputError(f"{folder} is already at step {len(checkpoint.losses)}. Give at least that many --steps.")
        check_writable([folder / file for file in FILES], force or checkpoint is not None)
        return cls(name, folder, checkpoint)

    @property
    def done(self) -> int:
        return len(self.checkpoint.losses) if self.checkpoint else 0

    def discard_earlier_run(self) -> None:
        """Deletes the run that --force replaces, which would else be resumed or paired with this one's other stage."""
        if self.checkpoint is None:
            for file in (CHECKPOINT, WEIGHTS):
                (self.folder / file).unlink(missing_ok=True)

    def train(
        self,
        encodings: Encodings,
        order: Sequence[Pair],
        watched: Sequence[Pair],
        run: dict[str, Any],
        processes: PartialState,
        progress: Progress,
    ) -> None:
        backbone, settings, task = encodings.backbone, encodings.settings, f"Training the {self.name} adapter"
        add_lora(backbone.transformer, backbone.lora_targets, self.name, settings.rank, settings.seed)
        trainer, validation_losses = Trainer(encodings, order, self.name, processes), {}
        if self.checkpoint is not None:
            self.checkpoint.restore(trainer)
            validation_losses = dict(self.checkpoint.validation_losses)
            progress(Step(f"Resuming the {self.name} adapter from step {self.done}."))
            if processes.is_main_process:
                self._publish(trainer, validation_losses)  # the run may have been killed between the two
        for step in range(self.done + 1, settings.steps + 1):
            trainer.step()
            last = step == settings.steps
            validates = bool(watched) and (last or step % settings.validate_every == 0)
            if processes.is_main_process and (last or validates or step % settings.save_every == 0):
                if validates:
                    validation_losses[step] = validation_loss(encodings, watched, self.name)
                save_checkpoint(self.folder / CHECKPOINT, trainer, run, validation_losses)
                self._publish(trainer, validation_losses)
                if validates:
                    write_sheet(encodings, watched, self.name, self._sheet(step), progress)
            progress(Step(task, step, settings.steps))
        backbone.transformer.unload_lora()
        processes.wait_for_everyone()

    def _publish(self, trainer: Trainer, validation_losses: dict[int, float]) -> None:
        backbone, settings = trainer.backbone, trainer.settings
        provenance = Provenance(
            self.name, backbone.family, backbone.name, settings.resolution, settings.text_tokens, len(trainer.losses)
        )
        save_adapter(backbone, provenance, self.folder)
        write_card(self.folder, backbone, provenance, settings)
        write_curves(self.folder, trainer.losses, validation_losses)
        for stale in set(self.folder.glob(SHEETS)) - set(map(self._sheet, validation_losses)):
            stale.unlink()  # of the run that --force replaced

    def _sheet(self, step: int) -> Path:
        return self.folder / SHEETS.replace("*", f"{step:06}")
