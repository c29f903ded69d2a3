"""Writes a network of the published form as a user would, and what PyTorch makes of some cells.

Usage: user_network.py FOLDER, where FOLDER holds cells.bin (65 columns of float32) and exported.pt.
"""

import json
import sys
from pathlib import Path

import torch


class Attention(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = torch.nn.Linear(13, 16)
        layer = torch.nn.TransformerEncoderLayer(16, 4, 32, dropout=0.5, batch_first=True)
        self.blocks = torch.nn.TransformerEncoder(layer, 2)
        self.output = torch.nn.Linear(5 * 16, 61)

    def forward(self, scaled):
        return self.output(self.blocks(self.embed(scaled.reshape(-1, 5, 13))).flatten(1))


def write(path, columns):
    path.write_bytes(columns.T.contiguous().numpy().tobytes())


folder = Path(sys.argv[1])
torch.manual_seed(0)
cells = torch.frombuffer(bytearray((folder / "cells.bin").read_bytes()), dtype=torch.float32).reshape(65, -1).T
low, high = cells.min(0).values, cells.max(0).values
card = {
    "format_version": 1,
    "form": "direct",
    "dt_range": [3600, 3600],
    "input_min": low.tolist(),
    "input_max": high.tolist(),
    "output_min": low[4:].tolist(),
    "output_max": high[4:].tolist(),
}
extra_files = {"aimaci.json": json.dumps(card)}

# Saved in training mode, which is an easy mistake: the library must turn the dropout off.
network = Attention()
torch.jit.save(torch.jit.script(network), folder / "user.pt", _extra_files=extra_files)
torch.jit.save(torch.jit.script(network), folder / "no-card.pt")
torch.jit.save(torch.jit.script(torch.nn.Linear(65, 60)), folder / "wrong-shape.pt", _extra_files=extra_files)

broken = torch.nn.Linear(65, 61)
torch.nn.init.constant_(broken.bias, torch.nan)
torch.jit.save(torch.jit.script(broken), folder / "not-finite.pt", _extra_files=extra_files)

with torch.no_grad():
    scaled = network.eval()((cells - low) / torch.where(high > low, high - low, 1))
    write(folder / "user.bin", (low[4:] + scaled * (high - low)[4:]).clamp(min=0))
    exported = torch.jit.load(folder / "exported.pt")
    write(folder / "exported.bin", exported(torch.cat([cells, torch.full((len(cells), 1), 3600.0)], 1))[:, :61])
