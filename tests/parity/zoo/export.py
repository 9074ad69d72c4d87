"""Exports a member of the zoo, in the default form only."""

import importlib

import torch

from export import record_cases


def export_member(name, folder):
    group, member = name.split("/")
    torch.manual_seed(0)
    definition = importlib.import_module(f"zoo.{group}").define(member)
    module = definition.module.eval()
    record_cases(name, module, definition.cases, folder)
    program = torch.export.export(module, definition.cases["first"])
    torch.export.save(program, folder / "default.pt2")
