"""Trains the digit classifier, and writes digits.pt2 and the held-out samples beside this file."""

from pathlib import Path

import numpy as np
import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import Tensor, nn
from torch.nn import functional

from generator.archive import save_program

HERE = Path(__file__).parent
MAX_INK = 16
SHADES = " .:-=+*#@"


class DigitClassifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(1, 16, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(16, 32, 3, padding=1),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Flatten(),
            nn.Linear(32 * 4 * 4, 10),
        )

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        confidence, digit = self.layers(image).softmax(dim=1).max(dim=1)
        return {"digit": digit, "confidence": confidence}


def train(model: DigitClassifier, images: Tensor, labels: Tensor) -> None:
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
    for _ in range(30):
        for batch in torch.randperm(len(images)).split(32):
            optimizer.zero_grad()
            functional.cross_entropy(model.layers(images[batch]), labels[batch]).backward()
            optimizer.step()


def text_art(image: Tensor) -> str:
    levels = (image * (len(SHADES) - 1)).round().long().tolist()
    return "".join("".join(3 * SHADES[level] for level in row).rstrip() + "\n" for row in levels)


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    digits = load_digits()
    images = torch.tensor(digits.images / MAX_INK, dtype=torch.float32).unsqueeze(1)
    labels = torch.tensor(digits.target)
    seen, held_out = train_test_split(np.arange(len(labels)), test_size=0.2, random_state=0)

    model = DigitClassifier()
    train(model, images[seen], labels[seen])
    images, labels = images[held_out], labels[held_out]
    correct = int((model.eval()(images)["digit"] == labels).sum())
    print(f"{correct} of {len(labels)} held-out images are read correctly")

    (HERE / "samples").mkdir(exist_ok=True)
    for digit in range(10):
        image = images[labels == digit][:1].clone()
        np.save(HERE / "samples" / f"{digit}.npy", image.numpy())
        (HERE / "samples" / f"{digit}.txt").write_text(text_art(image[0, 0]))
    save_program(torch.export.export(model, (image,)), HERE / "digits.pt2")


if __name__ == "__main__":
    main()
