// From what an archive's pickles hold to a script's values.
#pragma once

#include "archive_host.hpp"
#include "files/pickle_heap.hpp"
#include "script/compiler.hpp"
#include "script/machine.hpp"

namespace keyrail::torchscript {

/// What `constants.pkl` holds.
Constants read_constants(const files::PickleObject& tuple);

/// The module in `data.pkl`, on the host. Each value is checked against its attribute's type, and
/// `machine` runs any `__setstate__`.
script::Datum read_module(const files::PickleObject& root, ArchiveHost& host,
                          script::Compiler& compiler, script::Machine& machine,
                          const model::Progress& progress);

}  // namespace keyrail::torchscript
