import torch

from operators.case import FLOATS, WIDE_FLOATS, Case, aten, bools, floats, integers, strided

attend = aten.scaled_dot_product_attention


def softmaxes(dtype):
    x = floats(3, 4, 19, dtype=dtype)
    masked = x.masked_fill(x < 0, -torch.inf).index_fill(1, torch.tensor(2), -torch.inf)
    for operator in (aten.softmax, aten.log_softmax):
        yield Case(operator, x, -1)
        if dtype in WIDE_FLOATS:
            yield Case(operator, strided(x * 100), 1)
            yield Case(operator, masked, 2)
            yield Case(operator, x[0, 0, 0], 0)
            yield Case(operator, x[:, :0], 1)
    yield Case(aten._safe_softmax, masked, -1)


def attentions(dtype):
    def x(*sizes):
        return floats(*sizes, dtype=dtype)

    q, k, v = x(2, 4, 5, 8), x(2, 4, 7, 8), x(2, 4, 7, 6)
    allowed = bools(2, 1, 5, 7)
    allowed[:, :, 3] = False
    return [
        Case(attend, q, k, v),
        Case(attend, q, k, v, allowed),
        Case(attend, q, k, v, x(2, 1, 5, 7).masked_fill(~allowed, -torch.inf), scale=0.7),
        Case(attend, q, k, v, floats(5, 7)),
        Case(attend, q, k, v, is_causal=True),
        Case(attend, k, q, q, is_causal=True, scale=0.5),
        Case(attend, q, k, v, allowed, scale=-0.5),
        Case(attend, strided(q), strided(k), strided(v), strided(bools(1, 7))),
        Case(attend, q, k[:, :2], v[:, :2], bools(4, 5, 7), enable_gqa=True),
        Case(attend, q, k[:, :2], v[:, :1], enable_gqa=True),
        Case(attend, q, k[:1, :1], v[:1, :1]),
        Case(attend, q[0], k[0], v[0], bools(4, 1, 7)),
        Case(attend, q[0, 0], k[0, 0], v[0, 0]),
        Case(attend, x(3, 2, 4, 5, 8), k, v, allowed),
        Case(attend, q[:, :, :0], k, v),
        Case(attend, q, k[:, :, :0], v[:, :, :0]),
        Case(attend, q[..., :0], k[..., :0], v),
        Case(attend, q[0, ..., :0], k[0, ..., :0], v[0]),
    ]


CASES = [
    *(case for dtype in FLOATS for case in softmaxes(dtype)),
    *(case for dtype in WIDE_FLOATS for case in attentions(dtype)),
    # With three dimensions PyTorch, too, works in float32 and rounds once.
    Case(attend, *(floats(2, 5, 8, dtype=torch.bfloat16) for _ in range(3))),
    Case(aten._softmax, floats(3, 4), 0, False),
    Case(aten._log_softmax, floats(3, 4), 0, False),
    Case(aten.softmax, integers(3, 4), 1, torch.float32),
    Case(aten.log_softmax, floats(3, 4, dtype=torch.float16), 1, torch.float64),
]
