import torch

from operators.case import WIDE_FLOATS, Case, aten, floats

STEPS, BATCH, INPUTS, HIDDEN = 3, 2, 4, 5


def network(module, dtype=torch.float32):
    operator = getattr(aten, module.mode.lower()).input
    count = module.num_layers * (2 if module.bidirectional else 1)
    state = floats(count, BATCH, module.proj_size or HIDDEN, dtype=dtype)
    if module.mode == "LSTM":
        state = [state, floats(count, BATCH, HIDDEN, dtype=dtype)]
    sizes = (BATCH, STEPS) if module.batch_first else (STEPS, BATCH)
    parameters = [parameter.detach().to(dtype) for parameter in module.parameters()]
    settings = module.bias, module.num_layers, 0.5, False, module.bidirectional, module.batch_first
    return Case(operator, floats(*sizes, INPUTS, dtype=dtype), state, parameters, *settings)


def cell(operator, gates, state):
    rows = gates * HIDDEN
    parameters = floats(rows, INPUTS), floats(rows, HIDDEN), floats(rows), floats(rows)
    return Case(operator, floats(BATCH, INPUTS), state, *parameters)


deep = {"num_layers": 2, "bidirectional": True, "batch_first": True}
state = floats(BATCH, HIDDEN)
CASES = [
    *(network(torch.nn.LSTM(INPUTS, HIDDEN), dtype) for dtype in WIDE_FLOATS),
    network(torch.nn.LSTM(INPUTS, HIDDEN, **deep)),
    network(torch.nn.LSTM(INPUTS, HIDDEN, num_layers=2, proj_size=3)),
    network(torch.nn.LSTM(INPUTS, HIDDEN, bias=False, bidirectional=True, proj_size=3)),
    network(torch.nn.GRU(INPUTS, HIDDEN, **deep)),
    network(torch.nn.GRU(INPUTS, HIDDEN, bias=False)),
    network(torch.nn.RNN(INPUTS, HIDDEN, bidirectional=True)),
    network(torch.nn.RNN(INPUTS, HIDDEN, num_layers=2, nonlinearity="relu")),
    cell(aten.lstm_cell, 4, [state, floats(BATCH, HIDDEN)]),
    cell(aten.gru_cell, 3, state),
    cell(aten.rnn_tanh_cell, 1, state),
    cell(aten.rnn_relu_cell, 1, state),
]
