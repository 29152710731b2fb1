"""The loss, as a table and as a plot."""

from pathlib import Path

import numpy as np

from keepform.files.atomic import atomic_write, write_file

TABLE, PLOT = "loss.csv", "loss.png"


def write_curves(folder: Path, losses: list[float], validation_losses: dict[int, float]) -> None:
    from matplotlib.figure import Figure

    rows = [f"{step},{loss:.6g},{validation_losses.get(step, '')}\n" for step, loss in enumerate(losses, 1)]
    write_file(folder / TABLE, "".join(["step,loss,validation_loss\n", *rows]).encode(), force=True)

    steps, window = np.arange(1, len(losses) + 1), max(1, len(losses) // 50)
    figure = Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(steps, losses, color="0.8", linewidth=0.7, label="training")
    axes.plot(steps[window - 1 :], np.convolve(losses, np.ones(window) / window, "valid"), label=f"mean of {window}")
    if validation_losses:
        axes.plot(list(validation_losses), list(validation_losses.values()), "o-", label="validation")
    axes.set(xlabel="step", ylabel="flow matching loss", yscale="log", title=folder.name)
    axes.legend()
    with atomic_write(folder / PLOT, force=True) as partial:
        figure.savefig(partial, format="png", dpi=110)
