"""Fit the menu reader's weights on generated menus and real ones, and measure them by venue."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nextpour.reading.menus.network import WEIGHTS_FILE, WORD_ODDS_FILE
from scripts.fit_menus.examples import real_menus
from scripts.fit_menus.items import Stock
from scripts.fit_menus.training import Tuner, Weights, generated, pretrain, word_odds
from scripts.fit_menus.validation import cross_validate

_EPOCHS = 5
_REPLAYED = 900  # generated menus that are fitted beside the real ones


def save(weights: Weights, path: Path) -> None:
    np.savez_compressed(path, **{name: array.astype(np.float16) for name, array in weights.items()})


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--menus", type=int, default=24_000, help="how many to generate")
    parser.add_argument("--folds", type=Path, help="a folder for each fold's weights and venues")
    options = parser.parse_args(arguments)
    data = Path(os.environ["NEXTPOUR_DATA"])
    stock = Stock(data)
    np.save(WORD_ODDS_FILE, word_odds(stock))
    pretrained = pretrain(list(generated(stock, range(options.menus))), _EPOCHS)
    real = list(real_menus(data / "real-menus"))
    tuner = Tuner(pretrained, list(generated(stock, range(-_REPLAYED, 0))), real)
    folds, doubt = cross_validate(tuner, real)
    save(tuner.weights(real) | doubt, WEIGHTS_FILE)
    for number, (venues, weights) in enumerate(folds if options.folds else ()):
        save(weights, options.folds / f"{number}.npz")
        (options.folds / f"{number}.txt").write_text("\n".join(sorted(venues)), encoding="utf-8")


if __name__ == "__main__":
    main()
