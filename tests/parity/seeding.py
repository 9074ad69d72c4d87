"""Turns a default initialisation into weights under which a wrong operator changes the result."""

import torch


@torch.no_grad()
def seed_weights(module, calibration_input=None):
    """Perturbs every constant parameter, then fits batch norms to `calibration_input`.

    Left alone, zero heads give zero outputs, zero biases and unit scales hide the code that applies
    them, and unfitted batch norms let the signal die out with depth.
    """
    for parameter in module.parameters():
        if parameter.min() == parameter.max():
            parameter.add_(0.1 * torch.randn_like(parameter))
    module.eval()
    if calibration_input is not None:
        for layer in module.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = 1.0
                layer.train()
        module(calibration_input)
    return module.eval()
