"""Extracts token embeddings with a Hugging Face model, then validates them and takes their statistics.

pip install transformers
python examples/extract_features.py README.md features
"""

import argparse
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

import tensormill
from tensormill.loading import Normalizer


def extract(text: Path, out: Path, model_name: str) -> None:
    """One file for each paragraph, holding `[tokens, width]`."""
    tokenizer, model = AutoTokenizer.from_pretrained(model_name), AutoModel.from_pretrained(model_name).eval()
    out.mkdir(parents=True, exist_ok=True)
    paragraphs = [paragraph for paragraph in text.read_text().split("\n\n") if paragraph.strip()]
    for number, paragraph in enumerate(paragraphs):
        with torch.no_grad():
            tokens = model(**tokenizer(paragraph, truncation=True, return_tensors="pt")).last_hidden_state[0]
        torch.save({"tokens": tokens, "text": paragraph}, out / f"{number:05d}.pt")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="a text file, with blank lines between its paragraphs")
    parser.add_argument("out", type=Path)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2", help="a model's name or folder")
    options = parser.parse_args()

    extract(options.text, embeddings := options.out / "embeddings", options.model)
    first = torch.load(embeddings / "00000.pt")["tokens"]
    tensormill.validate(embeddings, options.out / "validation", shape=(-1, first.shape[1]))
    statistics = tensormill.stats(embeddings, options.out / "statistics")
    normalized = Normalizer.load(statistics).apply(first)
    print(f"The first paragraph's deviation went from {first.std():.2f} to {normalized.std():.2f}.")
    print(f"Open {statistics}/report.html")
