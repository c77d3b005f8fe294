"""python -m inference.training.publish WEIGHTS CARD: ship trained weights, with their card's facts inside."""

import re
from pathlib import Path

import typer
from safetensors.torch import load_file, save_file

from inference.networks.shipped import load_network, shipped_weights

_FACT = re.compile(r"^- \*\*(?P<label>[\w ]+):\*\* (?P<text>.+(?:\n  .+)*)", re.MULTILINE)


def card_facts(card: Path) -> dict[str, str]:
    """The card's title, and each of its list items that starts with a bold label. It is named after its network."""
    text = card.read_text(encoding="utf-8")
    facts = {fact["label"].lower().replace(" ", "_"): " ".join(fact["text"].split()) for fact in _FACT.finditer(text)}
    return {"architecture": card.stem, "title": text.splitlines()[0].removeprefix("# "), **facts}


def publish(weights: Path, card: Path) -> None:
    load_network(card.stem, weights)  # refuses another network's weights
    tensors = {name: tensor.clone() for name, tensor in load_file(weights).items()}  # the file may be the one replaced
    save_file(tensors, shipped_weights(card.stem), card_facts(card))


if __name__ == "__main__":
    typer.run(publish)
