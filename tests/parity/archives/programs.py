"""Small modules that do what published scripts do. Each takes floats of shape [2, 4, 6].

Old releases of PyTorch run this file too, so it keeps to their Python and their `typing`.
"""

# ruff: noqa: UP006, UP035, UP045

import math
from typing import Dict, List, NamedTuple, Optional, Tuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Indexing(nn.Module):
    def forward(self, x):
        y = x.clone()
        y[0, 1] = 2.5
        y[1, :, 2] = 3
        y[..., -1] += x[..., 0]
        y[y > 1.0] = 0.0
        y[:, torch.tensor([0, 2])] = x[:, 1:3]
        rows = torch.tensor([1, 0])
        y[rows, 3] = x[0, :2]
        y[:, None, 1:-1:2].mul_(2)
        return y, x[rows][:, :, rows], x[x > 0], x[-1, -1, -1], x[:, rows, rows]


class Numbers(nn.Module):
    def forward(self, x):
        count = int((x > 0).sum())
        top = float(x.max())
        item = x[0, 0, 0].item()
        if x.mean() > 100 or bool(x[0, 0, 0] != x[0, 0, 0]):
            count = -1
        steps = torch.arange(x.size(-1), dtype=x.dtype, device=x.device) / math.sqrt(count)
        values: List[float] = x[0, 0].double().tolist()
        scaled = (2 - x) * item + 1 / (x.abs() + 1) + x**2 + 2.0**x - top
        sizes = torch.tensor([[count, len(x)], [x.dim(), 7]])
        return scaled, steps, torch.tensor(values, dtype=x.dtype), sizes


class Casts(nn.Module):
    def forward(self, x):
        whole = (x * 10).long()
        return (
            whole.to(x.dtype),
            x.to(torch.float64).type_as(x),
            x.to(x.device, torch.int32),
            x.to("cpu").detach().contiguous().cpu(),
            whole.abs() % 3,
            ~(x > 0) | (x < -1) & (x > -2),
            x.new_zeros([2]) + torch.ones_like(x)[0, 0, :2],
            torch.full([2], 0.5) + x.new_full([2], 2),
            torch.zeros(x.shape[:2], dtype=torch.bool),
            torch.as_tensor([1.5, 2.0], dtype=x.dtype),
            x.half().float() + whole.int() + whole.short() + whole.char() + whole.abs().byte(),
            x.clone().requires_grad_(False),
        )


class Shapes(nn.Module):
    def forward(self, x):
        batch, channels, length = x.size()
        a, b = x.chunk(2, dim=1)
        parts = torch.split(x, [1, 5], dim=2)
        rows = [row * (i + 1) for i, row in enumerate(x.unbind(1))]
        total = torch.zeros(channels, length)
        for row in x:
            total = total + row
        grid = torch.meshgrid([torch.arange(2), torch.arange(3)])
        return (
            torch.cat([b, a], 1).permute(0, 2, 1).reshape(batch, -1),
            torch.stack(rows).flatten(1).t(),
            parts[0].expand(-1, -1, 3).repeat(1, 2, 1).flip([1]).roll(1, 2),
            total.view([2, -1]).unfold(1, 4, 2),
            grid[0] * 3 + grid[1],
        )


class Reductions(nn.Module):
    def forward(self, x):
        values, places = x.topk(2, dim=-1)
        return (
            values + x.gather(2, places),
            torch.max(x, 1)[1] + x.argmin(1),
            torch.sort(x, descending=True)[0].cumsum(1),
            x.norm(2, 1) + torch.norm(x, p=1.0, dim=[1]) + x.std(1) + x.var([1], False),
            torch.einsum("bij,bkj->bik", [x, x]) + x @ x.transpose(1, 2),
            torch.where(x > 0, x, torch.zeros_like(x)).clamp(min=0.1).log().logsumexp(2),
            torch.cdist(x, x * 2),
            torch.unique((x * 2).long()),
            (x > 1).nonzero(),
        )


class Resizing(nn.Module):
    def __init__(self):
        super().__init__()
        self.twice = nn.Upsample(scale_factor=2.0)

    def forward(self, x):
        image = x.unsqueeze(1)
        return (
            self.twice(x),
            self.twice(image),
            self.twice(image.unsqueeze(1)),
            F.interpolate(x, size=9, mode="linear", align_corners=True),
            F.interpolate(image, size=[5, 7], mode="bilinear", align_corners=False),
            F.interpolate(image, scale_factor=[1.5, 2.0], mode="bicubic", align_corners=False),
            F.interpolate(image.unsqueeze(1), size=3, mode="trilinear", align_corners=True),
            F.interpolate(image, size=[2, 3], mode="area"),
            F.pad(x, [2, 1], mode="reflect"),
            F.pad(image, [1, 0, 0, 2], mode="replicate"),
            F.pad(x, [1, 1], mode="circular"),
            F.pad(x, [1, 2], value=0.5),
            F.grid_sample(image, x.reshape(2, 4, 3, 2).tanh(), align_corners=False),
        )


class Layers(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(
            [
                nn.Conv1d(4, 4, 3, padding=2, dilation=2, groups=2),
                nn.ConvTranspose1d(4, 2, 4, stride=2),
                nn.Sequential(nn.BatchNorm1d(4), nn.PReLU(4), nn.Dropout()),
                nn.Sequential(nn.GroupNorm(2, 4), nn.ELU(), nn.InstanceNorm1d(4, affine=True)),
                nn.Sequential(nn.LayerNorm(6), nn.GELU(), nn.Linear(6, 4), nn.GLU()),
                nn.Sequential(nn.MaxPool1d(2), nn.Softplus(), nn.AvgPool1d(2, 1)),
                nn.Sequential(nn.AdaptiveMaxPool1d(4), nn.LeakyReLU(), nn.LogSoftmax(1)),
                nn.Sequential(nn.ReflectionPad1d(1), nn.ReLU6(), nn.LocalResponseNorm(2)),
            ]
        )

    def forward(self, x):
        return [layer(x) for layer in self.layers]


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention = nn.MultiheadAttention(6, 2)
        self.encoder = nn.TransformerEncoderLayer(6, 3, 8)
        self.decoder = nn.TransformerDecoderLayer(6, 3, 8)

    def forward(self, x):
        x = x.transpose(0, 1)
        causal = torch.full([4, 4], float("-inf")).triu(1)
        padding = torch.tensor([[False, False, False, True], [False, False, False, False]])
        mixed, weights = self.attention(x, x * 2, x + 1, key_padding_mask=padding)
        assert weights is not None
        memory = self.encoder(x, src_key_padding_mask=padding)
        return mixed, weights, self.decoder(x, memory, tgt_mask=causal)


class SelfAttention(nn.Module):
    """Takes the fast paths, which are one operator each."""

    def __init__(self):
        super().__init__()
        self.attention = nn.MultiheadAttention(6, 2, batch_first=True)
        self.encoder = nn.TransformerEncoderLayer(6, 2, 8, batch_first=True)

    def forward(self, x):
        return self.attention(x, x, x, need_weights=False)[0], self.encoder(x)


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(6, 3, batch_first=True)
        self.cell = nn.LSTMCell(6, 3)
        self.gru = nn.GRUCell(3, 2)

    def forward(self, x):
        packed = nn.utils.rnn.pack_padded_sequence(
            x, torch.tensor([2, 4]), batch_first=True, enforce_sorted=False
        )
        padded, lengths = nn.utils.rnn.pad_packed_sequence(self.lstm(packed)[0], batch_first=True)
        hidden, cell = self.cell(x[:, 0])
        for step in range(1, x.size(1)):
            hidden, cell = self.cell(x[:, step], (hidden, cell))
        return padded, lengths, self.gru(hidden)


class Policy(nn.Module):
    """Keeps its memory in buffers, as exported robot policies do."""

    def __init__(self):
        super().__init__()
        self.memory = nn.LSTM(24, 3)
        self.register_buffer("hidden", torch.zeros(1, 2, 3))
        self.register_buffer("cell", torch.zeros(1, 2, 3))

    def forward(self, x):
        out, (hidden, cell) = self.memory(x.reshape(1, 2, 24), (self.hidden, self.cell))
        self.hidden[:] = hidden
        self.cell[:] = cell
        return out.squeeze(0)


class Effect(nn.Module):
    """Keeps the tail of a sound in an attribute, as streaming audio effects do."""

    tail: Optional[Tensor]
    gains: Dict[str, float]

    def __init__(self):
        super().__init__()
        self.tail = None
        self.gains = {"dry": 0.25, "wet": 0.75}
        self.taps = torch.randn(4, 1, 3)

    def forward(self, x):
        tail = self.tail
        joined = torch.cat([torch.zeros(2, 4, 2) if tail is None else tail, x], -1)
        self.tail = joined[..., -2:]
        self.gains["dry"] = self.gains["dry"] * 0.5
        return F.conv1d(joined, self.taps, groups=4) * self.gains["wet"] + x * self.gains["dry"]


class Spectrum(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("window", torch.hann_window(8))

    def forward(self, x):
        sound = x.flatten(1)
        bins = torch.stft(sound, 8, 2, window=self.window, return_complex=True)
        turned = torch.polar(bins.abs(), bins.angle()) * (0.5 - 2j) + torch.exp(1j * bins.real)
        back = torch.istft(turned, 8, 2, window=self.window, length=24)
        return torch.view_as_real(bins), back, torch.fft.irfft(torch.fft.rfft(sound).conj())


class Found(NamedTuple):
    boxes: Tensor
    scores: Tensor


class Detector(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = nn.ModuleDict({"boxes": nn.Linear(6, 4), "scores": nn.Linear(6, 1)})
        self.anchors = [torch.randn(4), torch.randn(4)]
        self.sizes = [(1, 2.0), (3, 4.0)]

    def suppress(self, found: Found) -> Tuple[Tensor, Tensor]:
        order = found.scores.argsort(descending=True)
        kept: List[int] = []
        while order.numel() > 0:
            best = int(order[0])
            kept.append(best)
            if order.numel() == 1:
                break
            order = order[1:][(found.boxes[order[1:]] - found.boxes[best]).abs().sum(1) > 2]
        return found.boxes[torch.tensor(kept)], found.scores[torch.tensor(kept)]

    def forward(self, x):
        maps: Dict[str, Tensor] = {}
        for name, head in self.heads.items():
            maps[name] = head(x)
        results: List[Dict[str, Tensor]] = []
        for i, anchor in enumerate(self.anchors):
            shift, scale = self.sizes[i]
            found = Found(maps["boxes"][i] * scale + anchor + shift, maps["scores"][i, :, 0])
            boxes, scores = self.suppress(found)
            results.append({"boxes": boxes, "scores": scores.sigmoid()})
        return results


class Labels(nn.Module):
    """Freezing moves text that is not ASCII, with all that holds it, from the code to a pickle."""

    def __init__(self):
        super().__init__()
        self.places = {"café": [1, 2], "猫": [3]}
        self.words = ["größe", "猫"]
        self.scales = [("é", 0.5), ("e", 2.0)]

    def forward(self, x):
        choice = int(x.sum() > 0)
        return x[:, self.places[self.words[1 if choice < 2 else 0]][0]] * self.scales[choice][1]


class Initialising(nn.Module):
    def forward(self, x):
        with torch.no_grad():
            table = nn.init.constant_(torch.empty(3, 2), 0.5) + nn.init.zeros_(torch.empty(2))
            scaled = F.embedding(torch.tensor([0, 2]), x[0].clone(), max_norm=1.0)
        future = torch.jit.fork(torch.tanh, x)
        hot = F.one_hot(x.argmax(2), 6)
        return table, scaled, torch.jit.wait(future), hot, F.normalize(x[0]).T, torch.tensor([0.5])


class Losses(nn.Module):
    def forward(self, x):
        labels = x[0].argmax(1)
        return (
            F.cross_entropy(x[1], labels),
            F.mse_loss(x[0], x[1]),
            F.l1_loss(x[0], x[1], reduction="none"),
            F.binary_cross_entropy_with_logits(x[0], x[1].sigmoid()),
            F.cosine_similarity(x[0], x[1]),
        )
